// One job: its timeline, its source and its output.
import { fileTabs } from "../editor/tabs";
import { cancel, get, hasStatus, jobPath } from "../shared/api";
import { asText } from "../shared/content";
import { type Child, fill, h } from "../shared/dom";
import { duration, moment, visibleName } from "../shared/format";
import { icon } from "../shared/icons";
import { apiTitle, hasOwnRequest, toShow } from "../shared/other-apis";
import { excerpt } from "../shared/output";
import { messageOf } from "../shared/problem";
import { fromRequest, type Program, type SourceFile } from "../shared/program";
import { resultBody } from "../shared/result-view";
import type { JobRecord, Language } from "../shared/types";
import { badge, summary } from "../shared/verdict";
import { button, card, empty, toast } from "../shared/widgets";
import { joinWords } from "../shared/words";
import { heading, type View, whenChanged } from "./view";

const hasEnded = (job: JobRecord) => job.status === "completed" || job.status === "failed";

function timeline(job: JobRecord): HTMLElement {
  const step = (label: string, time?: string, since?: string, verb = "") => {
    const took = time && since && duration(Math.max(0, Date.parse(time) - Date.parse(since)));
    return h("li", { class: time && "reached" }, h("strong", {}, label),
      time ? h("time", { datetime: time }, moment(time)) : hasEnded(job) ? "Never" : "Not yet",
      took && h("small", {}, `${verb} ${took}`));
  };
  return h("ol", { class: "timeline" },
    step("Submitted", job.created_at),
    step("Started", job.started_at, job.created_at, "waited"),
    step("Finished", job.finished_at, job.started_at, "took"));
}

function facts(job: JobRecord): HTMLElement {
  const rows: [string, string | undefined][] = [
    ["Language", job.language],
    ["Tenant", job.tenant],
    ["API", apiTitle(job)],
    ["Limits", `${duration(job.timeout_ms)}, ${job.memory_limit_mb} MiB`],
    ["Attempts", job.attempts?.toString()],
    ["Worker", job.worker_id],
    ["Id", job.id],
    ["Error", job.error],
  ];
  return h("dl", { class: "facts" }, ...rows.map(([name, value]) =>
    value && h("div", {}, h("dt", {}, name), h("dd", {}, visibleName(value)))));
}

function output(job: JobRecord, program?: Program): Child[] {
  const { result, warnings } = job;
  if (result) {
    const body = resultBody(result, { program, warnings });
    return [summary(result), h("div", { class: "result" }, ...body)];
  }
  return [hasEnded(job)
    ? empty("The output is no longer kept", "Open the job in the playground to run it again.")
    : empty("No result yet", "It appears here when the job ends.")];
}

async function source(program: Program): Promise<Child[]> {
  const editor = new (await import("../editor/editor")).Editor(program.language.family);
  const bar = h("div", { class: "file-bar" });
  const open = (file: SourceFile) => {
    editor.open(file);
    fill(bar, fileTabs(program.files, file, open));
  };
  open(program.files[0]);
  return [bar, editor.element, h("div", { class: "given" },
    excerpt("Standard input", "stdin", asText(program.stdin)),
    excerpt("Arguments", "stdin", joinWords(program.args)))];
}

/** The job's program, or why there is none to show. */
async function loadProgram(job: JobRecord, languages: Language[]): Promise<Program | string> {
  let request: unknown;
  try {
    request = await get(`${jobPath(job.id)}/request`);
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    return "The server no longer keeps it.";
  }
  try {
    return fromRequest(hasOwnRequest(job) ? request : toShow(request, job), languages);
  } catch (error) {
    return messageOf(error);
  }
}

export function job(id: string, languages: Language[]): View {
  const title = `Job ${id.slice(0, 8)}`;
  const [state, tools, body] = [h("span"), h("div", { class: "actions" }), h("div")];
  const code = h("section", { class: "card", "aria-label": "Source" });
  const [progress, result] = [h("div", { class: "card" }), h("div")];
  let program: Program | string | undefined;
  let ended = false;

  const draw = whenChanged((record: JobRecord) => {
    const known = typeof program === "object" && hasOwnRequest(record) ? program : undefined;
    const stop = () => {
      cancel(id).then(refresh).catch((error: unknown) => toast(messageOf(error)));
    };
    ended = hasEnded(record);
    fill(state, badge(record.result?.verdict ?? record.status));
    fill(tools, !ended && button("Cancel job", stop, "stop", "danger"),
      known && h("a", { class: "button to-playground", href: `../playground/#job=${record.id}` },
        icon("terminal"), "Open in playground"));
    fill(progress, timeline(record), facts(record));
    fill(result, card("Output", false, ...output(record, known)));
  });

  async function refresh(): Promise<void> {
    if (ended) return;
    const record = await get<JobRecord>(jobPath(id));
    if (program === undefined) {
      const found = await loadProgram(record, languages);
      if (typeof found === "string") fill(code, empty("No source", found));
      else fill(code, ...(await source(found)));
      fill(body, h("div", { class: "view" }, progress, h("div", { class: "pair" }, code, result)));
      program = found;
    }
    draw(record);
  }

  const name = h("span", {}, "Job ", h("span", { class: "mono" }, id.slice(0, 8)), " ", state);
  return { title, element: h("div", { class: "view" }, heading(name, tools), body), refresh };
}

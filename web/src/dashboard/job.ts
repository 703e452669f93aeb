// One job: its timeline, its source and its output.
import { fileTabs } from "../editor/tabs";
import { cancel, get, hasStatus, jobPath } from "../shared/api";
import { asText } from "../shared/content";
import { type Child, fill, h } from "../shared/dom";
import { duration, mebibytes, moment, plural, visibleName } from "../shared/format";
import { icon } from "../shared/icons";
import { apiTitle, hasOwnRequest, toShow } from "../shared/other-apis";
import { excerpt } from "../shared/output";
import { messageOf } from "../shared/problem";
import { fromRequest, type Program, type SourceFile } from "../shared/program";
import { resultBody } from "../shared/result-view";
import { requestedTestRows } from "../shared/tests-view";
import type { Callback, JobRecord, Language } from "../shared/types";
import { badge, summary } from "../shared/verdict";
import { button, card, empty, remark, toast } from "../shared/widgets";
import { joinWords } from "../shared/words";
import { heading, loading, type Server, type View, whenChanged } from "./view";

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

function callbackState({ state, attempts, last_status, last_error }: Callback): string {
  const tries = attempts === 1 ? "1 try" : `${attempts} tries`;
  const last = last_status === null ? last_error : `status ${last_status}`;
  const words = { pending: "Pending", delivered: "Delivered", abandoned: "Given up" }[state];
  return attempts ? `${words} after ${tries}${last ? ` (${last})` : ""}` : words;
}

function limits({ result, timeout_ms, memory_limit_mb }: JobRecord, program?: Program): string {
  const cpuMs = result?.limits ? result.limits.cpu_time_ms : program?.cpuMs;
  const cpu = cpuMs ? `, ${duration(cpuMs)} of CPU` : "";
  return `${duration(result?.limits?.timeout_ms ?? timeout_ms)}${cpu}, ${
    mebibytes(result?.limits?.memory_mb ?? memory_limit_mb)}`;
}

const LIMITS = {
  cpu: "CPU time", wall: "Wall time", memory: "Memory", output: "Output",
  job: "The time for all tests",
};

function facts(job: JobRecord, program?: Program): HTMLElement {
  const rows: [string, string | undefined][] = [
    ["Language", job.language],
    ["Tenant", job.tenant],
    ["API", apiTitle(job)],
    ["Problem", program?.problem],
    ["Limits", limits(job, program)],
    ["Limit hit", job.result?.limit && LIMITS[job.result.limit]],
    ["Attempts", job.attempts?.toString()],
    ["Worker", job.worker_id],
    ["Callback", job.callback && callbackState(job.callback)],
    ["Id", job.id],
    ["Error", job.error],
  ];
  return h("dl", { class: "facts" }, ...rows.map(([name, value]) =>
    value && h("div", {}, h("dt", {}, name), h("dd", {}, visibleName(value)))));
}

function output(job: JobRecord, program?: Program): Child[] {
  const { result, warnings } = job;
  const requested = program && !result?.tests ? requestedTestRows(program) : [];
  const tests = requested.length > 0 && h("div", { class: "result" },
    remark(`The request has ${plural(requested.length, "test")}.`), ...requested);
  if (result) {
    const body = resultBody(result, { program, warnings, abridged: job.result_abridged });
    return [summary(result), h("div", { class: "result" }, ...body), tests];
  }
  return [hasEnded(job)
    ? empty("The output is no longer kept", "Open the job in the playground to run it again.")
    : empty("No result yet", "It appears here when the job ends."), tests];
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

export function job(id: string): View {
  const [state, tools] = [h("span"), h("div", { class: "actions" })];
  const body = h("div", {}, loading());
  const code = h("section", { class: "card", "aria-label": "Source" });
  const [progress, result] = [h("div", { class: "card" }), h("div")];
  let program: Program | string | undefined;
  let isFinal = false;

  const known = (record: JobRecord) =>
    (typeof program === "object" && hasOwnRequest(record) ? program : undefined);
  const drawOutput = whenChanged((record: JobRecord) =>
    fill(result, card("Output", false, ...output(record, known(record)))));
  const draw = whenChanged((record: JobRecord) => {
    const stop = () => {
      cancel(id).then(() => get<JobRecord>(jobPath(id))).then(draw)
        .catch((error: unknown) => toast(messageOf(error)));
    };
    isFinal = hasEnded(record) && record.callback?.state !== "pending";
    fill(state, badge(record.result?.verdict ?? record.status));
    fill(tools, !hasEnded(record) && button("Cancel job", stop, "stop", "danger"),
      known(record) && h("a", {
        class: "button to-playground", href: `../playground/#job=${record.id}`, "data-key": "open",
      }, icon("terminal"), "Open in playground"));
    fill(progress, timeline(record), facts(record, known(record)));
    // A callback's progress must not close the tests that the reader has opened.
    drawOutput({ ...record, callback: undefined });
  });

  async function refresh({ languages }: Server, signal: AbortSignal): Promise<void> {
    if (isFinal) return;
    const record = await get<JobRecord>(jobPath(id), signal);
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
  return {
    title: `Job ${id.slice(0, 8)}`,
    element: h("div", { class: "view" }, heading(name, tools), body),
    refresh,
    refused() {
      if (program === undefined) fill(body);
    },
  };
}

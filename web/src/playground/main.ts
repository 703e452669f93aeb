import { mountShell } from "../shared/shell";
import { get, jobPath } from "../shared/api";
import { fill, h } from "../shared/dom";
import { messageOf, problem } from "../shared/problem";
import { fromRequest, lostFields } from "../shared/program";
import type { Language } from "../shared/types";
import { notice, button } from "../shared/widgets";
import { firstLanguage, loadDraft } from "./drafts";
import { Playground } from "./playground";
import { unpack } from "./share";
import "./playground.css";

const alerts = h("div", { class: "warning" });
const main = h("main", {}, h("h1", { class: "unseen" }, "Playground"), alerts);

/** The request that the address names: `#v1=` holds one, and `#job=` is a job's id. */
function linkedRequest(): Promise<unknown> | undefined {
  const link = new URLSearchParams(location.hash.slice(1));
  const [packed, job] = [link.get("v1"), link.get("job")];
  if (packed !== null) return unpack(packed);
  return job === null ? undefined : get(`${jobPath(job)}/request`);
}

async function openLink(playground: Playground, languages: Language[]): Promise<void> {
  fill(alerts);
  try {
    const linked = linkedRequest();
    if (!linked) return;
    const request = await linked;
    playground.open(fromRequest(request, languages));
    const lost = lostFields(request);
    if (lost.length) {
      fill(alerts, notice("warn", "The program may run differently here",
        `The playground leaves out these fields of its request: ${lost.join(", ")}.`,
        button("Dismiss", () => fill(alerts))));
    }
  } catch (error) {
    history.replaceState(null, "", location.pathname);
    fill(alerts, notice("bad", "This link cannot be opened", messageOf(error),
      button("Dismiss", () => fill(alerts))));
  }
}

async function start(): Promise<void> {
  try {
    const languages = await get<Language[]>("languages");
    const language = firstLanguage(languages);
    if (!language) throw new Error("The server has no languages: add one to languages.json.");
    const playground = new Playground(languages, loadDraft(language));
    await openLink(playground, languages);
    main.append(playground.element);
    addEventListener("hashchange", () => void openLink(playground, languages));
  } catch (error) {
    fill(alerts, problem(error, () => void start()));
  }
}

mountShell("playground", main);
void start();

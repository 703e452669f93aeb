// Opens what the address names: a linked program, or else the user's own draft.
import { mountShell } from "../shared/shell";
import { get, jobPath } from "../shared/api";
import { fill, h } from "../shared/dom";
import { messageOf, problem } from "../shared/problem";
import { fromRequest, lostFields } from "../shared/program";
import type { Language } from "../shared/types";
import { notice, button } from "../shared/widgets";
import { firstLanguage } from "./draft-names";
import { Playground } from "./playground";
import { unpack } from "./share";
import "./playground.css";

const alerts = h("div", { class: "warning" });
const main = h("main", {}, h("h1", { class: "unseen" }, "Playground"), alerts);

/** The request that a fragment names: `#v1=` holds one, and `#job=` is a job's id. */
function linkedRequest(fragment: string): Promise<unknown> | undefined {
  const link = new URLSearchParams(fragment.slice(1));
  const [packed, job] = [link.get("v1"), link.get("job")];
  if (packed !== null) return unpack(packed);
  return job === null ? undefined : get(`${jobPath(job)}/request`);
}

async function openAddress(playground: Playground, languages: Language[]): Promise<void> {
  const fragment = location.hash;
  fill(alerts);
  try {
    const request = await linkedRequest(fragment);
    if (fragment !== location.hash) return;
    if (request === undefined) playground.openOwn();
    else playground.openLinked(fragment, fromRequest(request, languages), lostFields(request));
  } catch (error) {
    history.replaceState(null, "", location.pathname);
    playground.openOwn();
    fill(alerts, notice("bad", "This link cannot be opened", messageOf(error),
      button("Dismiss", () => fill(alerts))));
  }
}

async function start(): Promise<void> {
  const slow = setTimeout(() => fill(alerts,
    notice("warn", "The server has not answered yet", "The editor opens when it does.")), 3000);
  try {
    const languages = await get<Language[]>("languages").finally(() => clearTimeout(slow));
    const language = firstLanguage(languages);
    if (!language) throw new Error("The server has no languages: add one to languages.json.");
    const playground = new Playground(languages, language);
    main.append(playground.element);
    addEventListener("hashchange", () => void openAddress(playground, languages));
    await openAddress(playground, languages);
  } catch (error) {
    fill(alerts, problem(error, { retry: () => void start() }));
  }
}

mountShell("playground", main);
void start();

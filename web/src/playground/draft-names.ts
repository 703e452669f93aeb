// Which drafts there are: one for each language, and one for each link that was opened.
import { fromRequest, type Program } from "../shared/program";
import { load, save } from "../shared/storage";
import type { Content, Language } from "../shared/types";

/** By language id; the build fills it in from images/. */
declare const STARTERS: Partial<Record<string, Content>>;

const MAX_EDITED_LINKS = 20;

export function starter(language: Language): Program {
  const request = {
    language: language.id,
    code: STARTERS[language.id] ?? "",
    output_files: ["*.png", "*.jpg", "*.svg", "*.csv"],
  };
  return fromRequest(request, [language]);
}

export const ownDraftName = (language: Language) => `draft:${language.id}`;

/** A link ends in a job's id, or in a checksum of all that it holds. */
export const linkDraftName = (fragment: string) =>
  `link:${fragment.length}:${fragment.slice(-40)}`;

/** Call it when a link's draft is saved. Those that were changed longest ago are let go. */
export function noteEditedLink(name: string): void {
  const names = [name, ...load("links")?.split(" ").filter((other) => other !== name) ?? []];
  for (const old of names.splice(MAX_EDITED_LINKS)) save(old, null);
  save("links", names.join(" "));
}

/** Each tab comes back to its own language, and a new tab to the one last used in any. */
export function rememberLanguage(language: Language): void {
  save("language", language.id, "sessionStorage");
  save("language", language.id);
}

/** The one last used, else the first that can run; Python, if it can. */
export function firstLanguage(languages: Language[]): Language | undefined {
  const last = load("language", "sessionStorage") ?? load("language");
  const usable = languages.filter((language) => language.available);
  return languages.find((language) => language.id === last)
    ?? usable.find((language) => language.id === "python") ?? usable[0] ?? languages[0];
}

// Work in progress, one draft for each language, kept in the browser.
import { fromRequest, type Program, toRequest } from "../shared/program";
import { load, save } from "../shared/storage";
import type { Content, Language } from "../shared/types";

/** By language id; the build fills it in from images/. */
declare const STARTERS: Partial<Record<string, Content>>;

export function starter(language: Language): Program {
  const request = {
    language: language.id,
    code: STARTERS[language.id] ?? "",
    output_files: ["*.png", "*.jpg", "*.svg", "*.csv"],
  };
  return fromRequest(request, [language]);
}

export function loadDraft(language: Language): Program {
  try {
    return fromRequest(JSON.parse(load(`draft:${language.id}`) ?? ""), [language]);
  } catch {
    return starter(language);
  }
}

export function saveDraft(program: Program): boolean {
  return save(`draft:${program.language.id}`, JSON.stringify(toRequest(program)));
}

export function rememberLanguage(language: Language): void {
  save("language", language.id);
}

/** The one last used, else the first that can run; Python, if it can. */
export function firstLanguage(languages: Language[]): Language | undefined {
  const usable = languages.filter((language) => language.available);
  return languages.find((language) => language.id === load("language"))
    ?? usable.find((language) => language.id === "python") ?? usable[0] ?? languages[0];
}

// Which languages the menu shows for what was typed, and in what order.
import type { Language } from "../shared/types";

export interface Family {
  name: string;
  languages: Language[];
}

const wordsOf = (text: string) => text.toLowerCase().split(/[\s(),]+/).filter(Boolean);

function matches(language: Language, query: string): boolean {
  const { id, name, family, version, aliases, extensions } = language;
  const known = wordsOf([id, name, family, version, ...aliases, ...extensions].join(" "))
    .flatMap((word) => [word, ...word.split(/[-.]/)]);
  return wordsOf(query).every((typed) => known.some((word) => word.startsWith(typed)));
}

/** Families that can run come first, by name. Within one, the order is the server's. */
export function findFamilies(languages: Language[], query: string): Family[] {
  const found = languages.filter((language) => matches(language, query));
  const runs = (family: Family) => Number(family.languages.some((each) => each.available));
  return [...new Set(found.map((language) => language.family))]
    .map((name) => ({ name, languages: found.filter((language) => language.family === name) }))
    .sort((a, b) => runs(b) - runs(a) || a.name.localeCompare(b.name, "en"));
}

/** The one that Enter takes: that which the query names in full, else the first that can run. */
export function likeliest(shown: Language[], query: string): Language | undefined {
  const typed = query.trim().toLowerCase();
  const named = (names: string[]) => names.some((name) => name.toLowerCase() === typed);
  const first = (some: Language[]) => some.find((each) => each.available) ?? some[0];
  return shown.find(({ id, aliases }) => named([id, ...aliases]))
    ?? first(shown.filter(({ name, family }) => named([name, family]))) ?? first(shown);
}

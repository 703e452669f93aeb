// A list of words as one line, quoted the way a POSIX shell reads it.

export const quote = (word: string) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Like `quote` for each, but wildcards stay bare: `splitWords` expands nothing. */
export const joinWords = (words: string[]) =>
  words.map((word) => (/^[^\s'"\\]+$/.test(word) ? word : quote(word))).join(" ");

/** A quote left open runs to the end of the line, so a half-typed line still has a meaning. */
export function splitWords(line: string): string[] {
  const part = /'([^']*)'?|"((?:\\[^]|[^"])*)"?|\\([^])|(\s+)|([^])/g;
  const words: string[] = [];
  let word: string | undefined;
  for (const [, single, double, escaped, space, plain] of line.matchAll(part)) {
    if (space === undefined) {
      const text = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain ?? "";
      word = (word ?? "") + text;
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}

const threeDigits = (value: number) => String(Number(value.toPrecision(3)));

export function duration(ms: number): string {
  if (ms < 999.5) return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
  if (ms < 60_000) return `${threeDigits(ms / 1000)} s`;
  if (ms < 3_600_000) return `${threeDigits(ms / 60_000)} min`;
  return `${threeDigits(ms / 3_600_000)} h`;
}

export const nanoseconds = (ns: number) => duration(ns / 1e6);

export function size(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  if (bytes < 1024 ** 2) return `${threeDigits(bytes / 1024)} KiB`;
  if (bytes < 1000 * 1024 ** 2) return `${threeDigits(bytes / 1024 ** 2)} MiB`;
  return `${threeDigits(bytes / 1024 ** 3)} GiB`;
}

export const mebibytes = (mb: number) => size(mb * 1024 ** 2);

export const score = (value: number) => String(Number(value.toPrecision(10)));

export const count = (value: number) => value.toLocaleString("en", { maximumFractionDigits: 1 });

export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const sum = (values: (number | null)[]) => values.reduce<number>((a, b) => a + (b ?? 0), 0);

/** Local time, with the date unless it is today's. */
export function moment(time: string | number): string {
  const date = new Date(time);
  const clock = date.toLocaleTimeString("en-GB");
  if (date.toDateString() === new Date().toDateString()) return clock;
  return `${date.toLocaleDateString("en-GB", { day: "numeric", month: "short" })}, ${clock}`;
}

function spellOut(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [prefix, digits] = code > 0x9f ? ["\\u", 4] : ["\\x", 2];
  return prefix + code.toString(16).padStart(digits, "0");
}

/** Output, with control characters spelt out, such as the one that starts a terminal escape. */
export const visibleText = (text: string) => text.replace(/[^\P{Cc}\t\n\r]/gu, spellOut);

/** A name, also with line ends and the marks that reverse text spelt out. */
export const visibleName = (name: string) =>
  name.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, spellOut);

/** Characters that are in question: also those that look like a space, or like nothing. */
export const visibleCharacters = (text: string) =>
  visibleText(text).replace(/[^\P{Z} ]|\p{DI}/gu, spellOut).replaceAll(" ", "·")
    .replaceAll("\t", "→").replaceAll("\r", "\\r").replaceAll("\n", "↵");

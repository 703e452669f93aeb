// Highlighting by file extension. Each mode is a chunk of its own, fetched when first needed.
import { StreamLanguage, type StreamParser } from "@codemirror/language";
import type { Extension } from "@codemirror/state";

const stream = (parser: StreamParser<unknown>) => StreamLanguage.define(parser);
const javascript = async (typescript: boolean) =>
  (await import("@codemirror/lang-javascript")).javascript({ typescript });

const MODES: Record<string, () => Promise<Extension>> = {
  py: async () => (await import("@codemirror/lang-python")).python(),
  "c h cc cpp cxx hh hpp": async () => (await import("@codemirror/lang-cpp")).cpp(),
  "js mjs cjs json": () => javascript(false),
  "ts mts": () => javascript(true),
  java: async () => (await import("@codemirror/lang-java")).java(),
  rs: async () => (await import("@codemirror/lang-rust")).rust(),
  go: async () => (await import("@codemirror/lang-go")).go(),
  php: async () => (await import("@codemirror/lang-php")).php(),
  // Elixir has no mode of its own here; Ruby's reads most of it rightly.
  "rb ex exs": async () => stream((await import("@codemirror/legacy-modes/mode/ruby")).ruby),
  "sh bash": async () => stream((await import("@codemirror/legacy-modes/mode/shell")).shell),
  "pl pm": async () => stream((await import("@codemirror/legacy-modes/mode/perl")).perl),
  lua: async () => stream((await import("@codemirror/legacy-modes/mode/lua")).lua),
  dart: async () => stream((await import("@codemirror/legacy-modes/mode/clike")).dart),
  jl: async () => stream((await import("@codemirror/legacy-modes/mode/julia")).julia),
  r: async () => stream((await import("@codemirror/legacy-modes/mode/r")).r),
  "erl hrl": async () => stream((await import("@codemirror/legacy-modes/mode/erlang")).erlang),
  "clj cljc": async () => stream((await import("@codemirror/legacy-modes/mode/clojure")).clojure),
  hs: async () => stream((await import("@codemirror/legacy-modes/mode/haskell")).haskell),
};

/** Plain text for an unknown extension, and when the mode cannot be fetched. */
export async function modeFor(filename: string): Promise<Extension> {
  const extension = filename.slice(filename.lastIndexOf(".") + 1).toLowerCase();
  const mode = Object.entries(MODES).find(([names]) => names.split(" ").includes(extension));
  return mode ? mode[1]().catch(() => []) : [];
}

// Highlighting by file extension. Each mode is a chunk of its own, fetched when first needed.
import { StreamLanguage, type StreamParser } from "@codemirror/language";
import type { Extension } from "@codemirror/state";

const stream = (parser: StreamParser<unknown>) => StreamLanguage.define(parser);
const javascript = async (typescript: boolean) =>
  (await import("@codemirror/lang-javascript")).javascript({ typescript });
const plain = (name: keyof typeof import("./plain-modes")) => async () =>
  stream((await import("./plain-modes"))[name]);

/** By family and extension: the mode where that is not the extension's usual one. */
const EXCEPTIONS: Partial<Record<string, string>> = {
  "Objective-C m": "objective-c", "Objective-C h": "objective-c", "Prolog pl": "prolog",
};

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
  // Nor has Raku, and Perl's is near enough.
  "pl pm raku rakumod p6": async () =>
    stream((await import("@codemirror/legacy-modes/mode/perl")).perl),
  lua: async () => stream((await import("@codemirror/legacy-modes/mode/lua")).lua),
  dart: async () => stream((await import("@codemirror/legacy-modes/mode/clike")).dart),
  jl: async () => stream((await import("@codemirror/legacy-modes/mode/julia")).julia),
  r: async () => stream((await import("@codemirror/legacy-modes/mode/r")).r),
  "erl hrl": async () => stream((await import("@codemirror/legacy-modes/mode/erlang")).erlang),
  "clj cljc": async () => stream((await import("@codemirror/legacy-modes/mode/clojure")).clojure),
  hs: async () => stream((await import("@codemirror/legacy-modes/mode/haskell")).haskell),
  cs: async () => stream((await import("@codemirror/legacy-modes/mode/clike")).csharp),
  "kt kts": async () => stream((await import("@codemirror/legacy-modes/mode/clike")).kotlin),
  "scala sc": async () => stream((await import("@codemirror/legacy-modes/mode/clike")).scala),
  "objective-c mm": async () =>
    stream((await import("@codemirror/legacy-modes/mode/clike")).objectiveC),
  "fs fsi fsx": async () => stream((await import("@codemirror/legacy-modes/mode/mllike")).fSharp),
  "ml mli": async () => stream((await import("@codemirror/legacy-modes/mode/mllike")).oCaml),
  vb: async () => stream((await import("@codemirror/legacy-modes/mode/vb")).vb),
  sql: async () => stream((await import("@codemirror/legacy-modes/mode/sql")).sqlite),
  swift: async () => stream((await import("@codemirror/legacy-modes/mode/swift")).swift),
  "pas pp lpr dpr": async () =>
    stream((await import("@codemirror/legacy-modes/mode/pascal")).pascal),
  m: async () => stream((await import("@codemirror/legacy-modes/mode/octave")).octave),
  "f for f77 f90 f95 f03 f08": async () =>
    stream((await import("@codemirror/legacy-modes/mode/fortran")).fortran),
  "lisp lsp cl": async () =>
    stream((await import("@codemirror/legacy-modes/mode/commonlisp")).commonLisp),
  "scm ss rkt": async () => stream((await import("@codemirror/legacy-modes/mode/scheme")).scheme),
  "d di": async () => stream((await import("@codemirror/legacy-modes/mode/d")).d),
  cr: async () => stream((await import("@codemirror/legacy-modes/mode/crystal")).crystal),
  "groovy gvy": async () => stream((await import("@codemirror/legacy-modes/mode/groovy")).groovy),
  "cob cbl cpy": async () => stream((await import("@codemirror/legacy-modes/mode/cobol")).cobol),
  "v vh sv svh": async () =>
    stream((await import("@codemirror/legacy-modes/mode/verilog")).verilog),
  tcl: async () => stream((await import("@codemirror/legacy-modes/mode/tcl")).tcl),
  "ps1 psm1": async () =>
    stream((await import("@codemirror/legacy-modes/mode/powershell")).powerShell),
  "adb ads ada": plain("ada"),
  awk: plain("awk"),
  "asm nasm": plain("nasm"),
  nim: plain("nim"),
  "prolog pro": plain("prolog"),
  zig: plain("zig"),
};

/** Plain text for an unknown extension, and when the mode cannot be fetched. */
export async function modeFor(filename: string, family: string): Promise<Extension> {
  const extension = filename.slice(filename.lastIndexOf(".") + 1).toLowerCase();
  const wanted = EXCEPTIONS[`${family} ${extension}`] ?? extension;
  const mode = Object.entries(MODES).find(([names]) => names.split(" ").includes(wanted));
  return mode ? mode[1]().catch(() => []) : [];
}

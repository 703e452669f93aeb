import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { ensureSyntaxTree } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { classHighlighter, highlightTree } from "@lezer/highlight";
import { modeFor } from "../src/editor/modes";

interface Entry { name: string; family?: string; filename: string }

/** The pieces of a file that are comments, strings or keywords, each as "kind:text". */
async function marked(filename: string, family: string, doc: string): Promise<string[]> {
  const state = EditorState.create({ doc, extensions: await modeFor(filename, family) });
  const tree = ensureSyntaxTree(state, doc.length, 60_000);
  const found: string[] = [];
  if (!tree) return found;
  highlightTree(tree, classHighlighter, (from, to, classes) => {
    const kind = /comment|string|keyword/.exec(classes)?.[0];
    if (kind) found.push(`${kind}:${doc.slice(from, to)}`);
  });
  return found;
}

void test("every language's starter is highlighted", async () => {
  const entries = JSON.parse(readFileSync("../languages.json", "utf8")) as Record<string, Entry>;
  const plain = [];
  for (const [id, { name, family, filename }] of Object.entries(entries)) {
    const starter = readFileSync(`../images/${id}/starter/${filename}`, "utf8");
    if (!(await marked(filename, family ?? name, starter)).length) plain.push(id);
  }
  assert.deepEqual(plain.filter((id) => id !== "text" && id !== "executable"), []);
});

void test("a file's mode follows its extension, and the family where that is shared", async () => {
  const cases: [filename: string, family: string, doc: string, expected: string[]][] = [
    ["a.m", "Octave", "% a", ["comment:% a"]],
    ["a.m", "Objective-C", "// a", ["comment:// a"]],
    ["a.pl", "Perl", "# a", ["comment:# a"]],
    ["a.pl", "Prolog", "a :- '%'. /* b\nc */ d % e",
      ["keyword::-", "string:'%'", "comment:/* b", "comment:c */", "comment:% e"]],
    ["A.ADB", "Ada", 'BEGIN Ending ("--"); -- a', ["keyword:BEGIN", 'string:"--"', "comment:-- a"]],
    ["a.awk", "Awk", 'printf "#" # a', ["keyword:printf", 'string:"#"', "comment:# a"]],
    ["a.asm", "NASM", "mov al, ';' ; a", ["keyword:mov", "string:';'", "comment:; a"]],
    ["a.nim", "Nim", "#[ a ]# let inner = '#'", ["comment:#[ a ]#", "keyword:let", "string:'#'"]],
    ["a.zig", "Zig", 'const a = "\\"//"; // b',
      ["keyword:const", 'string:"\\"//"', "comment:// b"]],
    ["a.txt", "Text", '"a" # b', []],
  ];
  for (const [filename, family, doc, expected] of cases) {
    assert.deepEqual(await marked(filename, family, doc), expected, doc);
  }
});

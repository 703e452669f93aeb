// Comments, strings, numbers and keywords, for the languages that CodeMirror has no mode for.
import { type Rule, simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";

const STRING = { regex: /"(?:[^"\\]|\\.)*"?/, token: "string" };
const CHARACTER = { regex: /'(?:[^'\\]|\\[^']+|\\')'/, token: "string" };
const QUOTED = { regex: /'(?:[^'\\]|\\.)*'?/, token: "string" };
const NUMBER = { regex: /\d\w*(?:\.\d\w*)?/, token: "number" };
const NAME = { regex: /\w+/, token: null };

const words = (token: string, list: string, flags = ""): Rule =>
  ({ regex: new RegExp(`(?:${list.trim().split(/\s+/).join("|")})\\b`, flags), token });

/** `line` begins a comment. `states` are those that a rule's `next` leads to. */
function mode(line: string, rules: Rule[], states: Record<string, Rule[]> = {}) {
  const comment = { regex: new RegExp(`${line}.*`), token: "comment" };
  const languageData = { commentTokens: { line } };
  return simpleMode({ start: [...rules, comment, NUMBER, NAME], ...states, languageData });
}

/** The state within a comment or a string of several lines. */
const until = (end: string, token: string): Rule[] =>
  [{ regex: new RegExp(`.*?${end}`), token, next: "start" }, { regex: /.+/, token }];

export const ada = mode("--", [
  { regex: /"[^"]*"?|'.'/, token: "string" },
  words("keyword", `abort abs abstract accept access aliased all and array at begin body case
    constant declare delay delta digits do else elsif end entry exception exit for function generic
    goto if in interface is limited loop mod new not null of or others out overriding package
    pragma private procedure protected raise range record rem renames requeue return reverse select
    separate some subtype synchronized tagged task terminate then type until use when while with
    xor`, "i"),
]);

export const awk = mode("#", [
  STRING,
  words("keyword", `BEGIN BEGINFILE END ENDFILE break case continue default delete do else exit for
    function getline if in next nextfile print printf return switch while`),
  words("atom", "ARGC ARGV ENVIRON FILENAME FNR FS NF NR OFS ORS RLENGTH RS RSTART SUBSEP"),
]);

export const nasm = mode(";", [
  { regex: /"[^"]*"?|'[^']*'?|`(?:[^`\\]|\\.)*`?/, token: "string" },
  { regex: /%\w+/, token: "meta" },
  { regex: /[\w.]+:/, token: "typeName" },
  words("keyword", `section segment global extern default bits equ times align d[bwdq] res[bwdq]
    byte word dword qword rel mov\\w* lea push pop call ret syscall int add sub inc dec i?mul i?div
    neg not and or xor s[ah][lr] cmp test jmp jn?[abcegloszp]e? loop leave nop`, "i"),
  words("atom", "[re]?[abcd]x [abcd][lh] [re]?[sd]il? [re]?[sb]pl? r\\d+[dwb]? [xyz]mm\\d+", "i"),
]);

export const nim = mode("#", [
  { regex: /#\[/, token: "comment", next: "comment" },
  { regex: /"""/, token: "string", next: "text" },
  STRING, CHARACTER,
  words("keyword", `addr and as asm bind block break case cast concept const continue converter
    defer discard distinct div do elif else enum except export finally for from func if import in
    include is isnot iterator let macro method mixin mod not notin object of or out proc ptr raise
    ref return shl shr static template try tuple type using var when while xor yield`),
  words("atom", "true false nil"),
], { comment: until("\\]#", "comment"), text: until('"""', "string") });

export const prolog = mode("%", [
  { regex: /\/\*/, token: "comment", next: "comment" },
  { regex: /0'\\?./, token: "number" },
  STRING, QUOTED,
  { regex: /:-|\?-|-->|->|\\\+|!|(?:is|mod)\b/, token: "keyword" },
  { regex: /[A-Z_]\w*/, token: "typeName" },
  { regex: /[a-z]\w*(?=\()/, token: "def" },
], { comment: until("\\*/", "comment") });

export const zig = mode("//", [
  STRING, CHARACTER,
  { regex: /\\\\.*/, token: "string" },
  { regex: /@\w+/, token: "builtin" },
  words("keyword", `align and anytype asm break callconv catch comptime const continue defer else
    enum errdefer error export extern fn for if inline noalias opaque or orelse packed pub return
    struct switch test threadlocal try union unreachable var volatile while`),
  words("typeName", "[iuf]\\d+ [iu]size anyerror bool noreturn type void"),
  words("atom", "true false null undefined"),
]);

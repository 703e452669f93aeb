// The editor's look. It takes every colour from the page, so one theme serves light and dark.
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const tint = (colour: string, percent: number) =>
  `color-mix(in srgb, var(--${colour}) ${percent}%, transparent)`;
const panel = { background: "var(--sunken)", color: "var(--text)", borderColor: "var(--line)" };
const control = { background: "var(--surface)", border: "1px solid var(--edge)", color: "inherit" };
const underline = (colour: string) =>
  ({ backgroundImage: "none", textDecoration: `underline wavy var(--${colour}) 1px` });

const frame = EditorView.theme({
  "&": { height: "100%", maxHeight: "inherit", fontSize: "var(--code-size)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6", scrollbarWidth: "thin" },
  ".cm-content": { padding: "10px 0", caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "42px", padding: "0 10px" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "none" },
  "&.cm-focused .cm-activeLine, &.cm-focused .cm-activeLineGutter": { background: tint("text", 4) },
  "&.cm-focused .cm-matchingBracket, .cm-searchMatch": { background: tint("accent", 22) },
  ".cm-specialChar": { color: "var(--bad)" },
  ".cm-panels, .cm-panels-bottom, .cm-tooltip": panel,
  ".cm-button, .cm-textfield": { ...control, borderRadius: "5px", fontSize: "12px" },
  ".cm-panel.cm-search [name=close]": { color: "inherit" },
  ".cm-lintRange-error": underline("bad"),
  ".cm-lintRange-warning": underline("warn"),
});

const syntax = HighlightStyle.define([
  { tag: [tags.keyword, tags.meta], color: "var(--keyword)" },
  { tag: [tags.string, tags.regexp, tags.character], color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.atom, tags.null, tags.escape], color: "var(--warn)" },
  { tag: [tags.typeName, tags.className, tags.namespace, tags.tagName], color: "var(--accent)" },
  {
    tag: [
      tags.function(tags.variableName), tags.function(tags.propertyName), tags.macroName,
      tags.function(tags.definition(tags.variableName)), tags.standard(tags.variableName),
    ],
    color: "var(--busy)",
  },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

export const theme = [frame, syntaxHighlighting(syntax)];

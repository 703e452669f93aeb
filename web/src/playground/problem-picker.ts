// The input panel's tab for choosing one of the server's stored problems.
import { get } from "../shared/api";
import { fill, h } from "../shared/dom";
import { plural } from "../shared/format";
import { problem } from "../shared/problem";
import type { Program } from "../shared/program";
import type { StoredProblem } from "../shared/types";
import { type Choices, field, select } from "../shared/widgets";

/** As last fetched. */
let stored: StoredProblem[] = [];

export const testCountOf = (name: string) =>
  stored.find((each) => each.name === name)?.test_count ?? 0;

function choices(chosen: string): Choices {
  const isGone = chosen !== "" && !stored.some(({ name }) => name === chosen);
  return [
    ["", "Choose one…"],
    ...(isGone ? [[chosen, `${chosen} (not on this server)`] as const] : []),
    ...stored.map(({ name, test_count: tests }) =>
      [name, tests ? `${name} (${plural(tests, "test")})` : name] as const),
  ];
}

export function problemPicker(program: Program): HTMLElement {
  const element = h("div", {}, h("p", { class: "muted" }, "Asking the server for its problems…"));
  const draw = () => fill(element, stored.length || program.problem
    ? field("Problem", select(choices(program.problem), program.problem,
      (name) => (program.problem = name)), "It has its own tests and limits.")
    : h("p", { class: "muted" }, "No problems are stored yet. Store one with ",
      h("code", {}, "cee problem add"), ", and submit to it from here."));
  const load = () => {
    get<StoredProblem[]>("problems").then((problems) => {
      stored = problems;
      draw();
    }, (error: unknown) => fill(element, problem(error, { retry: load })));
  };
  load();
  return element;
}

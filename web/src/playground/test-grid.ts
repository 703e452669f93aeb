// A square for each test, which takes its verdict's colour as the test ends.
import { h } from "../shared/dom";
import { plural, visibleName } from "../shared/format";
import { testName } from "../shared/tests-view";
import type { TestResult } from "../shared/types";
import { badge, stateLabel } from "../shared/verdict";

export class TestGrid {
  readonly element = h("div", { class: "test-grid", role: "img" });
  private readonly ended = new Set<number>();

  /** `open` is for the pointer. The rows below the grid serve the keyboard. */
  constructor(total: number, private readonly open: (index: number) => void) {
    this.growTo(total);
  }

  show(test: TestResult, index: number): void {
    const square = badge(test.verdict, "");
    square.title = `${visibleName(testName(test.name, index))}: ${stateLabel(test.verdict)}`;
    square.addEventListener("click", () => this.open(index));
    this.ended.add(index);
    this.growTo(index + 1);
    this.element.children[index]?.replaceWith(square);
  }

  private growTo(total: number): void {
    const { element } = this;
    for (let n = element.childElementCount; n < total; n++) element.append(h("span"));
    element.ariaLabel = `${this.ended.size} of ${plural(element.childElementCount, "test")} ended`;
  }
}

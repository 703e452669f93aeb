// The stored problems, and how their submissions have fared.
import { get } from "../shared/api";
import { h } from "../shared/dom";
import { count, moment, size, sum, visibleName } from "../shared/format";
import { type StoredProblem, VERDICTS } from "../shared/types";
import { badge, stateLabel } from "../shared/verdict";
import { empty } from "../shared/widgets";
import { chosenTenant, textFilter } from "./filters";
import { table } from "./table";
import { heading, href, loading, update, type View } from "./view";

function verdicts({ verdicts: counts }: StoredProblem): HTMLElement {
  const given = VERDICTS.filter((name) => counts[name]);
  return h("span", { class: "badges" }, !given.length && "None yet",
    ...given.map((name) => badge(name, `${stateLabel(name)} ${count(counts[name] ?? 0)}`)));
}

function problemTable(stored: StoredProblem[]): HTMLElement {
  return table("Problems", [
    { title: "Problem", kind: "prose", cell: ({ name }) => name },
    { title: "Version", kind: "number wide", cell: ({ version }) => String(version) },
    { title: "Tests", kind: "number", cell: ({ test_count: n }) => (n ? count(n) : "Unit tests") },
    { title: "Size", kind: "number", cell: (each) => size(each.size) },
    { title: "Jobs", kind: "number", cell: (each) => count(sum(Object.values(each.verdicts))) },
    { title: "Verdicts on this version", kind: "prose", cell: verdicts },
    { title: "Stored", kind: "number wide", cell: (each) => moment(each.updated_at) },
  ], stored);
}

const noProblems = (owner: string) => empty(`${owner} no problems`, "Store one with ",
  h("code", {}, "cee problem add FOLDER"), ", and it appears here.");

export function problems(): View {
  const filter = textFilter("tenant", "Tenant", "default");
  const filters = h("div", { class: "filters", hidden: true }, filter.element);
  const list = h("div", { class: "card" }, loading());
  let query = new URLSearchParams();
  return {
    title: "Problems",
    slow: true,
    element: h("div", { class: "view" }, heading("Problems"), filters, list),
    go(asked) {
      filter.show(query = asked);
      update(list, loading());
    },
    async refresh({ operator }, signal) {
      filters.hidden = !operator;
      const tenant = await chosenTenant(query, signal);
      const stored = await get<StoredProblem[]>(href("problems", { tenant }), signal);
      const owner = operator ? `The tenant “${visibleName(tenant || "default")}” has` : "You have";
      update(list, stored.length ? problemTable(stored) : noProblems(owner));
    },
    refused: () => update(list),
  };
}

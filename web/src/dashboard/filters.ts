// Controls that each stand for a parameter of the address. They stay while the list is redrawn.
import { get } from "../shared/api";
import { fill, h } from "../shared/dom";
import { visibleName } from "../shared/format";
import type { Usage } from "../shared/types";
import { type Choices, field } from "../shared/widgets";
import { navigate } from "./view";

export class Filter {
  readonly element: HTMLElement;
  private applied = "";

  constructor(
    readonly name: string, label: string,
    private readonly control: HTMLInputElement | HTMLSelectElement,
  ) {
    this.element = field(label, control);
    control.addEventListener("change", () => {
      this.applied = control.value;
      navigate({ [name]: control.value, after: undefined });
    });
  }

  /** Leaves the control alone unless the parameter has changed, since one may be typing in it. */
  show(query: URLSearchParams): void {
    const value = query.get(this.name) ?? "";
    if (value !== this.applied) this.setValue(value);
  }

  setChoices(choices: Choices): void {
    fill(this.control, ...[["", "Any"] as const, ...choices].map(([value, label]) =>
      h("option", { value }, label)));
    this.setValue(this.applied);
  }

  private setValue(value: string): void {
    const { control } = this;
    this.applied = control.value = value;
    // The address may name what the menu lacks, and the menu must not then say "Any".
    if (control.value !== value) control.append(h("option", { value, selected: true }, value));
  }
}

export function menuFilter(name: string, label: string, choices: Choices): Filter {
  const filter = new Filter(name, label, h("select"));
  filter.setChoices(choices);
  return filter;
}

export const textFilter = (name: string, label: string, placeholder: string) =>
  new Filter(name, label,
    h("input", { type: "search", placeholder, spellcheck: "false", autocapitalize: "off" }));

/** The name that was meant, whatever the letter case and the spaces around it. */
export function findTenant(typed: string, names: string[]): string | undefined {
  if (names.includes(typed)) return typed;
  const plain = (name: string) => name.trim().replace(/\s+/g, " ").normalize().toLowerCase();
  const found = names.includes(typed.trim()) ? [typed.trim()]
    : names.filter((name) => plain(name) === plain(typed));
  if (found.length < 2) return found[0];
  throw new Error(`More than one tenant has such a name: ${found.map(visibleName).join(", ")}.`);
}

const tenantsByTyped = new Map<string, string>();

/** The tenant that the address names, as the server spells it. */
export async function chosenTenant(query: URLSearchParams, signal: AbortSignal): Promise<string> {
  const typed = query.get("tenant") ?? "";
  if (!typed.trim()) return "";
  const found = tenantsByTyped.get(typed) ?? findTenant(typed,
    (await get<Usage>("usage?days=1", signal)).tenants.map(({ tenant }) => tenant));
  if (found !== undefined) tenantsByTyped.set(typed, found);
  return found ?? typed.trim();
}

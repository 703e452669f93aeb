// The API key: kept in the browser's storage, and sent only in a header.
import { h } from "./dom";
import { load, save } from "./storage";
import { dialog, field } from "./widgets";

let key = load("key", "sessionStorage") ?? load("key") ?? "";
let question: Promise<boolean> | undefined;
let declined = false;

export const currentKey = () => key;

function ask(reason: string): Promise<boolean> {
  const input = h("input", {
    type: "password", autocomplete: "off", pattern: "[ -~]*", title: "A key is plain ASCII.",
  });
  const remember = h("input", { type: "checkbox", checked: load("key") !== null });
  const body = [
    h("p", {}, reason),
    field("API key", input, "The server’s operator makes one with “cee keys”."),
    h("label", { class: "check" }, remember, "Remember it on this device"),
  ];
  return dialog("Enter your API key", body, "Use this key", () => {
    key = input.value.trim();
    save("key", key || null, "sessionStorage");
    save("key", remember.checked && key ? key : null);
    dispatchEvent(new Event("keychange"));
    return true;
  });
}

/** After a 401 for `refused`: whether there is a new key to try. Requests share one dialog. */
export async function replaceKey(refused: string): Promise<boolean> {
  if (key !== refused) return true;
  if (declined) return false;
  question ??= ask(refused ? "The server did not accept that key." : "This server needs a key.");
  declined = !(await question);
  question = undefined;
  return !declined;
}

/** The page starts afresh, so that nothing fetched with the old key stays on it. */
export function changeKey(): void {
  const reason = key
    ? "A key is in use. Enter another, or leave the field empty to forget it."
    : "No key is in use.";
  void ask(reason).then((changed) => {
    if (changed) location.reload();
  });
}

// Turns a failure into what is wrong and what to do about it.
import { ApiError } from "./api";
import { type Child, h } from "./dom";
import { duration } from "./format";
import { changeKey } from "./key";
import { button, notice } from "./widgets";

const ADVICE: Partial<Record<number, [title: string, remedy?: string]>> = {
  0: ["The server cannot be reached", "Check your connection, and that cee is running."],
  400: ["The server refused this request"],
  401: ["A valid API key is needed"],
  403: ["This is not allowed"],
  404: ["Not found", "It may have expired, or belong to another tenant."],
  409: ["The server refused this request"],
  413: ["This is too large", "Make it smaller and try again."],
  429: ["A limit was reached"],
};
const AWAY = ["The server cannot do this now", "If it lasts, “cee doctor” finds the cause."];

export function sentence(text: string): string {
  return text.replace(/^[a-z]+\b(?![_[])/, (word) => word.charAt(0).toUpperCase() + word.slice(1))
    + (/[.?]$/.test(text) ? "" : ".");
}

export const messageOf = (error: unknown) =>
  sentence(error instanceof Error ? error.message : String(error));

function countdown(seconds: number): HTMLElement {
  // A screen reader is not to read each second out.
  const element = h("span", { "aria-live": "off" });
  const end = Date.now() + seconds * 1000;
  const draw = () => {
    const left = Math.ceil((end - Date.now()) / 1000);
    element.textContent =
      left > 0 ? `Try again in ${duration(left * 1000)}.` : "You can try again now.";
    if (left > 0) setTimeout(() => element.isConnected && draw(), 250);
  };
  draw();
  return element;
}

interface Remedies {
  retry?: () => void;
  /** A link to where the request that failed is not made. */
  wayBack?: Child;
  reword?: (message: string) => string;
}

export function problem(error: unknown, { retry, wayBack, reword }: Remedies = {}): HTMLElement {
  const again = retry && button("Try again", retry);
  if (!(error instanceof ApiError)) {
    return notice("bad", "That failed", messageOf(error), wayBack ?? again);
  }
  const { status, retryAfterSeconds: wait } = error;
  const [title = "", remedy = ""] = ADVICE[status] ?? AWAY;
  const message = error.message.replace(/; try again in \d+ s$/, "");
  const detail = h("span", {}, sentence(reword?.(message) ?? message), " ",
    wait > 0 && countdown(wait), " ", remedy);
  const needsKey = status === 401 || status === 403;
  const isRefusal = [400, 403, 404].includes(status);
  return notice(status === 429 ? "warn" : "bad", title, detail, isRefusal && wayBack,
    needsKey ? button("Enter a key", changeKey, "key") : !(isRefusal && wayBack) && again);
}

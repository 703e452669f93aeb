// Turns a failure into what is wrong and what to do about it.
import { ApiError } from "./api";
import { duration } from "./format";
import { changeKey } from "./key";
import { button, notice } from "./widgets";

const ADVICE: Partial<Record<number, [title: string, remedy: string]>> = {
  0: ["The server cannot be reached", "Check your connection, and that cee is running."],
  400: ["The server refused this request", ""],
  401: ["A valid API key is needed", ""],
  403: ["This is not allowed", ""],
  404: ["Not found", "The job may have expired, or belong to another tenant."],
  413: ["This is too large", "Make it smaller and try again."],
  429: ["A limit was reached", ""],
};
const AWAY = ["The server cannot do this now", "If it lasts, “cee doctor” finds the cause."];

function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}

export const messageOf = (error: unknown) =>
  sentence(error instanceof Error ? error.message : String(error));

export function problem(error: unknown, retry?: () => void): HTMLElement {
  const again = retry && button("Try again", retry);
  if (!(error instanceof ApiError)) return notice("bad", "That failed", messageOf(error), again);
  const [title = "", remedy] = ADVICE[error.status] ?? AWAY;
  const waitMs = error.retryAfterSeconds * 1000;
  const detail = [messageOf(error), waitMs > 0 && `Try again in ${duration(waitMs)}.`, remedy];
  const needsKey = error.status === 401 || error.status === 403;
  return notice(error.status === 429 ? "warn" : "bad", title, detail.filter(Boolean).join(" "),
    needsKey ? button("Enter a key", changeKey, "key") : again);
}

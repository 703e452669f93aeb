import { createParser, type EventSourceMessage } from "eventsource-parser";
import { currentKey, replaceKey } from "./key";
import { ROOT } from "./storage";
import type { Accepted, Result } from "./types";

const ANSWER_DEADLINE_MS = 30_000;
const RECONNECT_MS = 1500;
/** A stream that is alive sends at least a comment every 15 s. */
const SILENCE_MS = 20_000;

/** `status` is 0 when no answer came. */
export class ApiError extends Error {
  constructor(readonly status: number, message: string, readonly retryAfterSeconds = 0) {
    super(message);
  }
}

export const hasStatus = (error: unknown, status: number) =>
  error instanceof ApiError && error.status === status;

/** Whether the same call may well succeed in a moment. */
export const isPassing = (error: unknown) =>
  [0, 429, 502, 503, 504].some((status) => hasStatus(error, status));

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export const apiUrl = (path: string) => new URL(path, ROOT).href;
export const jobPath = (id: string) => `jobs/${encodeURIComponent(id)}`;

async function refusal(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => null)) as { error?: string } | null;
  const message = body?.error ?? `The server answered with status ${response.status}.`;
  return new ApiError(response.status, message, Number(response.headers.get("Retry-After")));
}

type Options =
  Pick<RequestInit, "method" | "body" | "signal"> & { headers?: Record<string, string> };

async function attempt(path: string, options: Options, key: string): Promise<Response> {
  const headers = { ...options.headers, ...(key ? { "X-API-Key": key } : {}) };
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), ANSWER_DEADLINE_MS);
  try {
    const signal = AbortSignal.any([deadline.signal, options.signal ?? deadline.signal]);
    return await fetch(apiUrl(path), { ...options, headers, signal, cache: "no-store" });
  } catch {
    throw new ApiError(0, "No answer came.");
  } finally {
    clearTimeout(timer);
  }
}

/** Asks for a key whenever the server wants one. Throws `ApiError`. */
export async function request(path: string, options: Options = {}): Promise<Response> {
  for (;;) {
    const key = currentKey();
    const response = await attempt(path, options, key);
    if (response.ok) return response;
    const error = await refusal(response);
    if (error.status !== 401 || !(await replaceKey(key))) throw error;
  }
}

export interface Answer<T> {
  value: T;
  /** Postgres is away, so it lacks the jobs that Redis has let go. */
  lacksHistory: boolean;
}

export async function getAnswer<T>(path: string, signal?: AbortSignal): Promise<Answer<T>> {
  const response = await request(path, { signal });
  const value = await response.json().catch(() => {
    throw new ApiError(0, "The answer was cut short.");
  }) as T;
  return { value, lacksHistory: response.headers.has("History-Unavailable") };
}

export const get = async <T>(path: string, signal?: AbortSignal) =>
  (await getAnswer<T>(path, signal)).value;

export async function submit(job: object): Promise<Accepted> {
  const headers = { "Content-Type": "application/json" };
  const response = await request("submit", { method: "POST", headers, body: JSON.stringify(job) });
  return response.json() as Promise<Accepted>;
}

/** A job that has just ended by itself needs no cancelling, so that is no error. */
export async function cancel(id: string): Promise<void> {
  try {
    await request(jobPath(id), { method: "DELETE" });
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
  }
}

async function readEvents(response: Response, onEvent: (event: EventSourceMessage) => void) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  const parser = createParser({ onEvent });
  for (;;) {
    const timer = setTimeout(() => void reader?.cancel(), SILENCE_MS);
    const chunk = await reader?.read().catch(() => undefined);
    clearTimeout(timer);
    if (!chunk || chunk.done) return;
    parser.feed(chunk.value);
  }
}

interface Listener {
  event(name: string, data: unknown): void;
  connected(state: boolean): void;
}

/**
 * Follows a job to its result, resuming after any break in the connection.
 * EventSource would do that too, but it can only send the key in the URL.
 */
export async function follow(id: string, listener: Listener): Promise<Result> {
  const headers: Record<string, string> = {};
  let result: Result | undefined;
  const onEvent = (event: EventSourceMessage) => {
    const data = JSON.parse(event.data) as object;
    if (event.id) headers["Last-Event-ID"] = event.id;
    if (event.event) listener.event(event.event, data);
    else if ("verdict" in data) result = data as Result;
  };
  for (;;) {
    try {
      const response = await request(`result/${encodeURIComponent(id)}`, { headers });
      listener.connected(true);
      await readEvents(response, onEvent);
    } catch (error) {
      if (!isPassing(error)) throw error;
    }
    if (result) return result;
    listener.connected(false);
    await pause(RECONNECT_MS);
  }
}

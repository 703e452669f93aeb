// The requests of jobs that came by another engine's API, as far as the pages can show them.
import { fields, list } from "./program";
import type { JobRecord } from "./types";

const TITLES: Partial<Record<string, string>> = {
  judge0: "Judge0", piston: "Piston", jobe: "Jobe", mcp: "MCP",
};

export const apiTitle = ({ api = "cee" }: JobRecord) => TITLES[api] ?? api;

/** An MCP call is stored as its arguments, which are fields of cee's own request. */
export const hasOwnRequest = ({ api = "cee" }: JobRecord) => api === "cee" || api === "mcp";

function mainSource(request: unknown): unknown {
  const given = fields(request);
  const texts = list(given.files).map(fields)
    .filter((file) => file.encoding !== "base64" && file.encoding !== "hex");
  return given.source_code ?? fields(given.run_spec).sourcecode ?? texts[0]?.content;
}

/** A request to look at, and not to run: the main source, and the whole request as a file. */
export function toShow(request: unknown, job: JobRecord): object {
  return {
    language: job.language,
    code: mainSource(request),
    files: { "request.json": JSON.stringify(request, null, 2) },
  };
}

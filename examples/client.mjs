#!/usr/bin/env node
// Prints a program's output as it runs. Needs Node.js 18 or later, and no package.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

const url = (process.env.CEE_URL ?? "http://127.0.0.1:8080").replace(/\/+$/, "");
const headers = { "Content-Type": "application/json", "X-API-Key": process.env.CEE_API_KEY ?? "" };

async function call(path, options) {
  const response = await fetch(url + path, { headers, ...options });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/** Submits a job, hands each live event to `onEvent`, and returns the result. */
async function run(job, onEvent) {
  const body = JSON.stringify({ ...job, live: true });
  const { id } = await (await call("/submit", { method: "POST", body })).json();
  const stream = await call(`/result/${id}`);
  let name = "";
  for await (const line of createInterface({ input: Readable.fromWeb(stream.body) })) {
    if (line === "") name = "";
    if (line.startsWith("event:")) name = line.slice(6).trim();
    if (!line.startsWith("data:")) continue;
    const data = JSON.parse(line.slice(5));
    if (name) onEvent(name, data);
    else if (data.verdict) return data;
  }
  throw new Error(`the stream closed early; /result/${id} still has the result`);
}

try {
  const code = "for n in 3 2 1; do echo $n; sleep 0.2; done; echo liftoff";
  const result = await run({ language: "bash", code }, (name, data) => {
    if (name === "stdout" || name === "stderr") process[name].write(data.text);
  });
  console.log(`${result.verdict}, exit code ${result.exit_code}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

// A request as text for a link's fragment, which browsers never send to a server.
import { fromBase64, toBase64 } from "../shared/content";

/** Larger than any request that a server takes by default; a short link can inflate to far more. */
const MAX_BYTES = 16 * 1024 * 1024;

export async function pack(request: object): Promise<string> {
  const json = new Blob([JSON.stringify(request)]);
  const packed = new Response(json.stream().pipeThrough(new CompressionStream("deflate")));
  const base64 = toBase64(new Uint8Array(await packed.arrayBuffer()));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function unpack(text: string): Promise<unknown> {
  let total = 0;
  const cap = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      total += chunk.length;
      if (total > MAX_BYTES) output.error();
      else output.enqueue(chunk);
    },
  });
  try {
    const packed = new Blob([fromBase64(text.replaceAll("-", "+").replaceAll("_", "/"))]);
    const json = packed.stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(cap);
    return await new Response(json).json();
  } catch {
    throw new Error(total > MAX_BYTES
      ? "It holds more than 16 MiB."
      : "It is damaged or was cut short. Ask for the whole link again.");
  }
}

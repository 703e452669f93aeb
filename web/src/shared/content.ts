import type { Content } from "./types";

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

export function toBase64(bytes: Uint8Array): string {
  const parts: string[] = [];
  for (let at = 0; at < bytes.length; at += 8192) {
    parts.push(String.fromCharCode(...bytes.subarray(at, at + 8192)));
  }
  return btoa(parts.join(""));
}

export function base64Size(text: string): number {
  const padding = text.endsWith("==") ? 2 : Number(text.endsWith("="));
  return Math.floor(((text.length - padding) * 3) / 4);
}

/** The content as text when its bytes are UTF-8, else unchanged. */
export function preferText(content: Content): Content {
  if (typeof content === "string" || "blob" in content) return content;
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    return decoder.decode(fromBase64(content.base64));
  } catch {
    return content;
  }
}

export const describeBinary = (content: Exclude<Content, string>) => ("blob" in content
  ? `the blob ${content.blob.slice(0, 12)}`
  : `${base64Size(content.base64)} bytes of binary data`);

export const asText = (content: Content) =>
  typeof content === "string" ? content : `(${describeBinary(content)})`;

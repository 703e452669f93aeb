import type { Content } from "./types";

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export function base64Size(text: string): number {
  const padding = text.endsWith("==") ? 2 : Number(text.endsWith("="));
  return Math.floor(((text.length - padding) * 3) / 4);
}

/** The content as text when its bytes are UTF-8, else unchanged. */
export function preferText(content: Content): Content {
  if (typeof content === "string") return content;
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    return decoder.decode(fromBase64(content.base64));
  } catch {
    return content;
  }
}

export const describeBinary = (content: { base64: string }) =>
  `${base64Size(content.base64)} bytes of binary data`;

export const asText = (content: Content) =>
  typeof content === "string" ? content : `(${describeBinary(content)})`;

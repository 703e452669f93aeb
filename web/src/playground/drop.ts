// Files that are dropped on the page or picked, and the zips among them.
import { preferText, toBase64 } from "../shared/content";
import { visibleName } from "../shared/format";
import type { SourceFile } from "../shared/program";

/** The server's defaults for one request. Base64 adds a third to what is not text. */
export const MAX_FILES = 256;
export const TOO_MANY_FILES = `A program can have at most ${MAX_FILES} files.`;
const MAX_BYTES = 12 * 1024 * 1024;
const LEFT_BY_MACOS = /(^|\/)(__MACOSX\/|\.DS_Store$|\._[^/]*$)/;

type Entry = [name: string, bytes: Uint8Array];

export const isInsideFolder = (name: string) =>
  !name.split("/").some((part) => ["", ".", ".."].includes(part));

export function acceptDrops(dropped: (files: File[]) => void): void {
  // Captured, or the editor would insert a file's text, and the browser would open the file.
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") dropped([...event.dataTransfer.files]);
    }, { capture: true });
  }
}

/** Counts files as they are found, and throws before one too many is read. */
function allowance(): (bytes: number) => void {
  let [files, total] = [0, 0];
  return (bytes) => {
    if (++files > MAX_FILES) throw new Error(TOO_MANY_FILES);
    if ((total += bytes) > MAX_BYTES) throw new Error("Together they have more than 12 MiB.");
  };
}

/** A zip that holds just one folder, as GitHub's do, stands for that folder's content. */
function withoutTopFolder(entries: Entry[]): Entry[] {
  const top = /^[^/]+\//.exec(entries[0]?.[0] ?? "")?.[0];
  return top && entries.every(([name]) => name.startsWith(top))
    ? entries.map(([name, bytes]) => [name.slice(top.length), bytes]) : entries;
}

const plainPath = (name: string) => name.replaceAll("\\", "/").replace(/^(\.\/)+/, "");

async function unzip(zip: File, bytes: Uint8Array, admit: (bytes: number) => void) {
  const { unzipSync } = await import("./unzip");
  const isWanted = (name: string) => !/(^|\/)$/.test(name) && !LEFT_BY_MACOS.test(name);
  const read = (filter: (entry: { name: string; originalSize: number }) => boolean) => {
    try {
      return unzipSync(bytes, { filter });
    } catch {
      throw new Error(`${visibleName(zip.name)} is damaged, encrypted, or no zip.`);
    }
  };
  const sizes = new Map<string, number>();
  read(({ name, originalSize }) => isWanted(plainPath(name)) && !sizes.set(name, originalSize));
  for (const [name, size] of sizes) {
    admit(size);
    if (!isInsideFolder(plainPath(name))) {
      throw new Error(`${visibleName(name)} would lie outside the work folder.`);
    }
  }
  const files = Object.entries(read(({ name }) => sizes.has(name)));
  return withoutTopFolder(files.map(([name, content]) => [plainPath(name), content]));
}

/** Throws an error that names the cause. */
export async function readFiles(files: File[]): Promise<SourceFile[]> {
  const admit = allowance();
  const entries: Entry[] = [];
  for (const file of files) {
    const isZip = /\.zip$/i.test(file.name);
    (isZip ? allowance() : admit)(file.size);
    const bytes = new Uint8Array(await file.arrayBuffer().catch(() => {
      throw new Error(`${visibleName(file.name)} cannot be read. If it is a folder, zip it first.`);
    }));
    entries.push(...(isZip ? await unzip(file, bytes, admit) : [[file.name, bytes] as Entry]));
  }
  if (!entries.length) throw new Error("There are no files in it.");
  return entries.map(([name, bytes]) =>
    ({ name, content: preferText({ base64: toBase64(bytes) }) }));
}

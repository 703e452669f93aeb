// The files that a job returned: images are shown, and all can be downloaded.
import { base64Size, fromBase64 } from "./content";
import { type Child, download, h } from "./dom";
import { size, visibleName } from "./format";
import type { ReturnedFiles } from "./types";
import { iconButton, remark } from "./widgets";

// In an <img> the browser runs no script of an SVG and fetches nothing for it.
const IMAGE_TYPES = new Map([
  ["png", "png"], ["jpg", "jpeg"], ["jpeg", "jpeg"], ["gif", "gif"], ["webp", "webp"],
  ["bmp", "bmp"], ["svg", "svg+xml"],
]);

function preview(path: string, base64: string): HTMLElement | undefined {
  const type = IMAGE_TYPES.get(path.slice(path.lastIndexOf(".") + 1).toLowerCase());
  if (!type) return undefined;
  const image: HTMLElement = h("img", {
    src: `data:image/${type};base64,${base64}`, alt: path, onerror: () => image.remove(),
  });
  return image;
}

function returnedFile(path: string, base64: string): HTMLElement {
  const name = visibleName(path);
  const save = () => download(path.slice(path.lastIndexOf("/") + 1), fromBase64(base64));
  return h("figure", { class: "file" }, preview(path, base64), h("figcaption", {},
    h("span", { class: "name" }, name),
    h("span", { class: "muted" }, size(base64Size(base64))),
    iconButton(`Download ${name}`, save, "download")));
}

export function returnedFiles({ files = {}, files_truncated }: ReturnedFiles): Child[] {
  const views = Object.entries(files).map(([path, { base64 }]) => returnedFile(path, base64));
  return [
    views.length > 0 && h("div", { class: "files" }, ...views),
    files_truncated && remark("Some files were left out: together they pass the size cap."),
  ];
}

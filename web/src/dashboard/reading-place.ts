// Brings back the scroll position and the focus of an address that Back or Forward returns to.
import { findByKey } from "../shared/dom";

interface Place {
  top: number;
  focusKey: string | undefined;
}

const places = new Map<string, Place>();
/** The entry of the browser's history whose view is drawn. Nothing while one is loading. */
let entry: string | undefined;

function note(): void {
  const focusKey = (document.activeElement as HTMLElement | null)?.dataset.key;
  if (entry !== undefined) places.set(entry, { top: scrollY, focusKey });
}

history.scrollRestoration = "manual";
for (const type of ["scroll", "focusin", "click"]) addEventListener(type, note, { capture: true });

/** Call it when the address changes, before the page does. */
export function leavePlace(): void {
  entry = undefined;
}

/** Call it whenever the view has been drawn. */
export function arriveAtPlace(): void {
  if (entry !== undefined) return;
  if (typeof history.state !== "string") history.replaceState(String(Math.random()), "");
  const place = places.get(history.state as string);
  if (place) {
    findByKey(document, place.focusKey)?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  }
  entry = history.state as string;
  note();
}

// The browser's storage, which may be full or forbidden. Names carry the engine's path, since
// two engines can share an origin, and a format version.

export const ROOT = new URL("..", location.href);

type Area = "localStorage" | "sessionStorage";
const fullName = (name: string) => `cee:1:${ROOT.pathname}:${name}`;

export function load(name: string, area: Area = "localStorage"): string | null {
  try {
    return window[area].getItem(fullName(name));
  } catch {
    return null;
  }
}

/** `null` removes the entry. Returns whether the browser took the change. */
export function save(name: string, value: string | null, area: Area = "localStorage"): boolean {
  try {
    if (value === null) window[area].removeItem(fullName(name));
    else window[area].setItem(fullName(name), value);
    return true;
  } catch {
    return false;
  }
}

// xterm.js writes <style> elements and style attributes, which the Content-Security-Policy
// forbids. These do the same through the CSS object model, which is allowed. Its option
// `documentOverride` does not reach the places that make them.
import type { Terminal } from "@xterm/xterm";

const createPlain = document.createElement.bind(document);

function styleElement(): HTMLElement {
  const sheet = new CSSStyleSheet();
  const remove = () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((each) => each !== sheet);
  };
  document.adoptedStyleSheets.push(sheet);
  return Object.defineProperties(createPlain("template"), {
    textContent: { set: (css: string) => sheet.replaceSync(css) },
    remove: { value: remove },
  });
}

// A cell's own colour is an attribute of its span.
HTMLSpanElement.prototype.setAttribute = function (name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

/** A terminal makes all of its <style> elements as it opens. */
export function openTerminal(terminal: Terminal, parent: HTMLElement): void {
  const createElement = (tag: string) => (tag === "style" ? styleElement() : createPlain(tag));
  Object.assign(document, { createElement });
  try {
    terminal.open(parent);
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
}

// Links from a job's messages to the lines of the program that they name.
import type { Mark } from "../editor/editor";
import { type Child, h } from "../shared/dom";
import { visibleName } from "../shared/format";
import type { Decorate } from "../shared/output";
import type { Program } from "../shared/program";
import { findPlaces, type Place } from "./places";

const MAX_LINKS = 1000;
const MAX_LISTED_LINKS = 10;

/** What an output leads to. Places are in `ran`, the program as it was when it ran. */
export interface Source {
  goTo(place: Mark, ran: Program): void;
  mark(marks: Mark[], ran: Program): void;
  chooseReturnedFiles(): void;
}

/** The server gives a lone source file the language's file name, so messages use that one. */
export function placesIn(text: string, { files, language }: Program): Place[] {
  const names = files.map((file) => file.name);
  const entry = names.includes(language.filename) ? language.filename
    : names.find((name) => language.extensions.some((extension) => name.endsWith(extension)));
  return findPlaces(text, [...names, language.filename]).map((place) =>
    place.file === language.filename && entry ? { ...place, file: entry } : place);
}

function linkTo(place: Place, text: string, ran: Program, source: Source): HTMLElement {
  const link = h("a", { href: "#", title: "Go to this line" }, text);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    source.goTo(place, ran);
  });
  return link;
}

export function linker(program: Program, source: Source): Decorate {
  let links = 0;
  return (text) => {
    const nodes: Child[] = [];
    let done = 0;
    for (const place of links < MAX_LINKS ? placesIn(text, program) : []) {
      nodes.push(text.slice(done, place.start),
        linkTo(place, text.slice(place.start, place.end), program, source));
      done = place.end;
      links++;
    }
    return [...nodes, text.slice(done)];
  };
}

/** For a terminal's output, in which colours cut a place's name into pieces. */
export function linkList(places: Place[], ran: Program, source: Source): Child {
  const named = new Map(places.map((place) =>
    [`${visibleName(place.file)}, line ${place.line}`, place]));
  return named.size > 0 && h("p", { class: "remark places" }, "Go to",
    ...[...named].slice(0, MAX_LISTED_LINKS)
      .map(([name, place]) => linkTo(place, name, ran, source)));
}

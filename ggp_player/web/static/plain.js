// A state as a list of its fluents, by relation: for a game without a board, or what is off it.

import { element } from "./dom.js";

export const written = (term) => (Array.isArray(term) ? `(${term.map(written).join(" ")})` : term);

export function facts(fluents) {
  const relations = new Map();
  for (const { term: [name, ...args] } of fluents) {
    relations.set(name, [...(relations.get(name) ?? []), args.map(written).join(" ")]);
  }
  const row = ([name, instances]) => {
    instances.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const chips = instances.map((args) => element("span.chip", {}, args || "true"));
    return [element("dt", {}, name), element("dd", {}, chips)];
  };
  return element("dl.facts", {}, [...relations].flatMap(row));
}

export function draw({ fluents }) {
  return element(".card", {}, fluents.length ? facts(fluents) : "Nothing is true in this state.");
}

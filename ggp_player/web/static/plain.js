// A state as a list of its fluents, by relation: for a game without a board, or what is off it.

import { element } from "./dom.js";

export function facts(relations) {
  const row = ([name, instances]) => {
    const inOrder = instances.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }));
    return [element("dt", {}, name), element("dd", {}, inOrder.map((args) => element("span.chip", {}, args)))];
  };
  return element("dl.facts", {}, Object.entries(relations).flatMap(row));
}

export function draw(view) {
  return element(".card", {}, view.fluents.length ? facts(view.facts) : `Nothing is ${view.isInFog ? "known" : "true"} in this state.`);
}

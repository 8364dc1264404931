// Fluents as a list, by relation: for what is off the board, or a game without one.

import { drawing, element, titled } from "../dom.js";
import { moveButton } from "./choices.js";

const FEW = 3;

/** `pieces` has pictures for some of the arguments. */
export function facts(relations, pieces = {}, name = titled) {
  const chip = (args) =>
    Object.hasOwn(pieces, args) ? element("span.token", { title: args }, drawing(pieces[args])) : element("span.chip", {}, args);
  const row = ([relation, instances]) => {
    const inOrder = instances.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }));
    return [element("dt", {}, name(relation)), element("dd", { classes: { many: instances.length > FEW } }, inOrder.map(chip))];
  };
  return element("dl.facts", {}, Object.entries(relations).toSorted(([, a], [, b]) => a.length - b.length).flatMap(row));
}

/** A pool of pieces need not be listed while each of them is a button. */
export function withoutOffered({ facts: relations, pieces }, buttons) {
  const isOffered = (name) => buttons.some(({ picture }) => picture === pieces[name]);
  return Object.fromEntries(Object.entries(relations).filter(([, instances]) => !instances.every(isOffered)));
}

export function draw(view, controls) {
  const nothing = view.isInFog ? "You know nothing yet." : "There is nothing to show in this position.";
  return [
    element(".card.plain", {}, Object.keys(view.facts).length ? facts(view.facts) : nothing),
    element(".moves.choices", {}, controls.moves.map((move) => moveButton(move, controls))),
  ];
}

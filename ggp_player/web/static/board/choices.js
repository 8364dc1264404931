// Moves as buttons.

import { drawing, element } from "../dom.js";

export function moveButton(move, { hint, play }) {
  const classes = { hinted: move.text === hint?.text, pictured: move.picture };
  const names = { "data-key": move.text, "aria-label": move.written, title: move.written };
  return element("button", { classes, ...names, onclick: () => play(move) }, move.picture ? drawing(move.picture) : move.written);
}

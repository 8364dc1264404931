// Pieces slide from where they were last seen, and new ones fall or fade in.

import { inOwnUnits } from "./drag.js";

const TIMING = { duration: 220, easing: "ease-out" };
const MOST_SLIDING = 12;

/** Call `redraw`, and animate the difference that it makes. */
export function animated(board, redraw) {
  const before = piecesOn(board);
  redraw();
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const after = piecesOn(board);
  const missingFrom = (others) => {
    const places = new Set(others.map((piece) => piece.place));
    return (piece) => !places.has(piece.place);
  };
  const [departed, arrived] = [before.filter(missingFrom(after)), after.filter(missingFrom(before))];
  const isFew = departed.length <= MOST_SLIDING;
  for (const { node, name, x, y } of arrived) {
    const distance = (other) => Math.hypot(other.x - x, other.y - y);
    const [source] = departed.filter((other) => isFew && other.name === name).sort((a, b) => distance(a) - distance(b));
    if (source) departed.splice(departed.indexOf(source), 1);
    const rack = node.closest(".rack");
    const from = source ?? (rack && { x, y: rack.getBoundingClientRect().top });
    node.animate(from ? { translate: [inOwnUnits(node, from.x - x, from.y - y), "0 0"] } : { opacity: [0, 1] }, TIMING);
  }
}

function piecesOn(board) {
  return [...board.querySelectorAll("[data-spot]")].map((node) => {
    const { x, y, width, height } = node.getBoundingClientRect();
    const name = node.querySelector("title")?.textContent ?? node.dataset.piece;
    return { node, name, place: `${node.dataset.spot} ${name}`, x: x + width / 2, y: y + height / 2 };
  });
}

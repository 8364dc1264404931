// The review of a finished game: a curve, the turning points, and each move beside the best one.

import { drawing, element } from "./dom.js";

export function review({ review, turn: shown }, goTo) {
  if (!review) return [];
  const title = review.turnsToGo ? `Review (${review.turnsToGo} turns to go)` : "Review";
  const onclick = ({ target }) => target.dataset.turn && goTo(+target.dataset.turn);
  const point = ({ turn, text }) =>
    element("li", {}, element("button.link", { "data-key": `point ${turn}`, onclick: () => goTo(turn - 1) }, text));
  const row = ({ turn, role, move, best, loss, proven }) => {
    const cells = [turn, role, move, best === move ? "" : best, loss.toFixed(0), proven ? "proven" : ""];
    const classes = { current: turn === shown, costly: review.turningPoints.some((each) => each.turn === turn) };
    return element("tr", { classes, onclick: () => goTo(turn) }, cells.map((text) => element("td", {}, text)));
  };
  const header = ["", "", "Move", "Better", "Lost", ""].map((text) => element("th", {}, text));
  const points = review.turningPoints.length
    ? element("ul.points", { "aria-label": "Turning points" }, review.turningPoints.map(point))
    : !review.turnsToGo && element("p", {}, "No move lost much.");
  return [
    element("h2", {}, title),
    element("p.quiet", {}, `The goal that ${review.role} could expect`),
    element(".curve", { onclick }, drawing(review.curve)),
    points,
    element(".reviewed", {}, element("table", {}, element("tr", {}, header), review.turns.map(row))),
  ];
}

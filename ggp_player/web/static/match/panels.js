// The cards beside the board. Each function returns a card's contents.

import { moveButton } from "../board/choices.js";
import { drawing, element, heading } from "../dom.js";

const LONGEST_IN_A_COLUMN = 14;

export function rules(view) {
  return view.rules ? [heading("How to play"), element("p.quiet", {}, view.rules)] : [];
}

export function legalMoves(controls) {
  const buttons = controls.moves.map((move) => moveButton({ ...move, picture: "" }, controls));
  return buttons.length ? element(".moves", {}, buttons) : element("p.quiet", {}, "No person is to move.");
}

export function review({ review: found, isReviewing }) {
  const progress = found?.progress < 1 ? `: ${Math.round(100 * found.progress)}%` : "…";
  return isReviewing || found ? [heading(isReviewing ? `Reviewing${progress}` : "Review"), ...drawing(found?.html ?? "")] : [];
}

/** Two players have a column each, if their moves fit. The dice of one roll share a row. */
export function played(view, goTo) {
  const rows = [];
  for (const { turn, seat, written, term, picture } of view.played) {
    const last = rows.at(-1);
    const continuesRoll = view.seats[seat].isChance && last?.seat === seat && last.name === term[0];
    if (continuesRoll) Object.assign(last, { turn, text: `${last.text}, ${term.slice(1).join(" ")}` });
    else rows.push({ turn, seat, name: term[0], text: picture ? [`${written.split(" ")[0]} `, element("span.token", { title: written }, drawing(picture))] : written });
  }
  const areShort = view.played.every(({ written }) => written.length <= LONGEST_IN_A_COLUMN);
  const hasColumns = areShort && view.seats.length === 2 && !view.isInFog && !view.seats.some((seat) => seat.isChance);
  const current = rows.findLast((row) => row.turn <= view.turn);
  return rows.map((row, place) => {
    const { role, colour } = view.seats[row.seat];
    const attributes = { "data-key": place, tabindex: -1, title: role, onclick: () => goTo(row.turn) };
    const parts = [element("span.quiet", {}, row.turn), element("span.swatch", { "--colour": colour }), element("span", {}, row.text)];
    const column = hasColumns ? row.seat + 1 : "1 / -1";
    return element("li", { classes: { current: row === current, seen: row.name === "sees" }, "--column": column }, element("button", attributes, parts));
  });
}

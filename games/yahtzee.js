// Yahtzee's dice and card. Click dice to keep them and roll the rest, or click a box to fill it.

import { element, titled, useStyles } from "/static/dom.js";

const UPPER = ["ones", "twos", "threes", "fours", "fives", "sixes"];
const LOWER = [
  "three_of_a_kind", "four_of_a_kind", "full_house", "small_straight", "large_straight", "yahtzee", "chance",
];
const PIPS = [[], [5], [3, 7], [3, 5, 7], [1, 3, 7, 9], [1, 3, 5, 7, 9], [1, 3, 4, 6, 7, 9]];
const [BONUS_AT, BONUS] = [63, 35];

const mayRoll = (moves) => moves.some(({ term }) => term[0] === "keep");
export const wanted = (moves) => (mayRoll(moves) ? "Roll again, or fill a box" : "Fill a box");

export function draw(view, controls) {
  const all = (name) => view.fluents.map(({ term }) => term).filter((term) => term[0] === name);
  const value = (name) => +all(name)[0][1];
  const faces = all("dice").flatMap(([, face, count]) => Array(+count).fill(+face));
  const filled = new Map(all("box").map(([, box, points]) => [box, +points]));
  const lastBox = view.played.findLast(({ turn, term }) => turn <= view.turn && term[0] === "fill")?.term[1];

  const box = (name) => {
    const move = controls.moves.find(({ term }) => term[0] === "fill" && term[1] === name);
    const reason = filled.has(name) ? "That box is filled." : "A joker must go elsewhere.";
    const classes = { legal: move, last: name === lastBox, hinted: move && move.text === controls.hint?.text };
    const onclick = () => (move ? controls.play(move) : controls.refuse(reason));
    const points = filled.get(name) ?? (move?.gain === null || !move ? "" : `+${move.gain}`);
    return line("button.box", titled(name), points, { classes, "data-key": name, onclick });
  };
  const upper = value("upper");
  const bonus = upper >= BONUS_AT ? BONUS : `${upper} / ${BONUS_AT}`;
  const extra = line(".box.sum", "Yahtzee bonus", 100 * value("extra_yahtzees"));
  return [
    tray(view, controls, faces, value("rerolls")),
    element(
      ".scorecard",
      {},
      element("", {}, UPPER.map(box), line(".box.sum", "Bonus", bonus), extra),
      element("", {}, LOWER.map(box), line(".box.sum", "Total", view.seats[0].score)),
    ),
  ];
}

function line(tag, name, points, attributes = {}) {
  return element(tag, attributes, element("span", {}, name), element("strong", {}, points));
}

/** Return where the dice lie that a move keeps. */
function placesKept(move, faces) {
  const named = move?.term[0] === "keep" ? move.term.slice(1).map(Number) : [];
  const isKept = (face, place) => named.filter((each) => each === face).length > place - faces.indexOf(face);
  return [...faces.keys()].filter((place) => isKept(faces[place], place));
}

function tray(view, controls, faces, rerolls) {
  const canRoll = mayRoll(controls.moves);
  const lastChoice = view.played.findLast(({ turn, seat }) => turn <= view.turn && seat === 0);
  const kept = controls.selection ?? (rerolls ? placesKept(lastChoice, faces) : []);
  const advised = placesKept(controls.hint, faces);
  const noRoll = () => controls.refuse("No roll is left. Fill a box.");

  const die = (place) => {
    const [face, isKept] = [faces[place] ?? 0, kept.includes(place)];
    const toggle = () => controls.select(isKept ? kept.filter((each) => each !== place) : [...kept, place]);
    const attributes = {
      classes: { kept: isKept, hinted: advised.includes(place), unrolled: !face },
      "data-key": `die ${place}`,
      "aria-label": `Die ${place + 1}: ${face || "not rolled"}${isKept ? ", kept" : ""}`,
      onclick: canRoll ? toggle : noRoll,
    };
    const pip = (spot) => element("span", { "--row": Math.ceil(spot / 3), "--column": ((spot - 1) % 3) + 1 });
    return element("button.die", attributes, PIPS[face].map(pip));
  };

  function roll() {
    if (!canRoll) return noRoll();
    if (kept.length === 5) return controls.refuse("All five are kept. Fill a box, or let one go.");
    const slots = [...kept.map((place) => faces[place]).sort(), "none", "none", "none", "none"];
    controls.play(controls.moves.find(({ text }) => text === `(keep ${slots.slice(0, 4).join(" ")})`));
  }

  const label = rerolls ? `Roll ${5 - kept.length} again (${rerolls} left)` : "Fill a box";
  return element(
    ".tray",
    {},
    element(".dice", {}, [0, 1, 2, 3, 4].map(die)),
    !view.isOver && element("button", { "data-key": "roll", onclick: roll }, label),
  );
}

useStyles(`
  .tray { display: grid; justify-items: center; gap: 1rem; padding: 1.6rem 1rem 1rem; border: 6px solid #4a3323;
    border-radius: 1rem; background: radial-gradient(circle at 50% 30%, #2a8f5a, #17603a); }
  .dice { display: grid; grid-template-columns: repeat(5, minmax(0, 4.8rem)); gap: 3%; justify-content: center; width: 100%; }
  .die { display: grid; grid-template: repeat(3, 1fr) / repeat(3, 1fr); aspect-ratio: 1; padding: 12%; border: 0;
    border-radius: 18%; background: linear-gradient(150deg, #fff, #e6e1d4); box-shadow: 0 4px 6px #0007; }
  .die span { grid-area: var(--row) / var(--column); margin: 10%; border-radius: 50%; background: #1b1d21; }
  .die.unrolled { background: #0002; box-shadow: none; }
  .die.hinted { box-shadow: 0 0 0 4px var(--hint); }
  .die.kept { translate: 0 -0.6rem; background: linear-gradient(150deg, #ffe9a8, #f3c44e); }
  .scorecard { display: grid; grid-template-columns: 1fr 1fr; gap: 0.6rem; }
  .scorecard > * { overflow: hidden; border: 1px solid var(--line); border-radius: 0.75rem; background: var(--card); }
  .box { display: flex; justify-content: space-between; gap: 0.3rem; width: 100%; padding: 0.5rem 0.7rem; border: 0;
    border-bottom: 1px solid var(--line); border-radius: 0; outline-offset: -3px; white-space: nowrap; }
  .box:last-child { border-bottom: 0; }
  .box.legal strong { color: var(--accent); font-weight: 400; }
  .box.legal:hover { background: color-mix(in srgb, var(--accent) 14%, transparent); }
  .box.last { box-shadow: inset 4px 0 var(--last); }
  .box.hinted { box-shadow: inset 0 0 0 3px var(--hint); }
  .box.sum { background: color-mix(in srgb, var(--line) 40%, transparent); }
  @media (max-width: 40rem), (max-height: 36rem) {
    .tray { gap: 0.5rem; padding: 0.9rem 0.6rem 0.4rem; }
    .dice { grid-template-columns: repeat(5, minmax(0, 3.2rem)); }
    .scorecard { grid-template-columns: auto auto; gap: 0.4rem; font-size: 0.9rem; }
    .box { align-items: center; height: clamp(1.6rem, (var(--height) - 8.9rem) / 8, 2.5rem); padding: 0 0.45rem; }
    .box strong { min-width: 1.9rem; text-align: right; }
  }
`);

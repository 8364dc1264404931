// A board. The server draws it; this lays a button on each spot, and turns clicks into moves.

import { drawing, element } from "../dom.js";
import { moveButton } from "./choices.js";
import { withArrowKeys } from "./keys.js";
import { Picking } from "./picking.js";

const FEW_PIECES = 3;

export const wanted = (moves) => (moves.every(({ turn }) => turn) ? "Turn a part by its arrow" : null);

export function draw(view, controls) {
  const { spots, isRack } = view.picture;
  const [svg] = drawing(view.picture.svg);
  const picking = new Picking(controls.moves, controls.selection ?? []);
  const { picked, sources } = picking;
  const targets = new Set([...picking.next, ...picking.shortcuts.keys()]);
  const hinted = controls.moves.find((move) => move.text === controls.hint?.text)?.paths[0] ?? [];
  const place = ([x, y, across, down]) => {
    const [left, top] = controls.isFlipped ? [1 - x - across, 1 - y - down] : [x, y];
    return { "--x": left, "--y": top, "--across": across, "--down": down };
  };

  function click(key) {
    const outcome = picking.after(key);
    if (outcome?.move) controls.play(outcome.move);
    else if (outcome || picked.length) controls.select(outcome?.picked ?? []);
    else {
      grid.classList.add("helping");
      controls.refuse(targets.size ? "There is no move there. The marked spots have one." : "Choose among the buttons.");
    }
  }

  // Marks tell a person something only where they pick out some spots among the like.
  const empty = spots.filter(({ pieces }) => !pieces.length);
  const isEveryEmptySpot = empty.every(({ key }) => targets.has(key));
  const isMarked = ({ pieces }) => picked.length || (pieces.length ? targets.size <= FEW_PIECES : !isEveryEmptySpot && !isRack);

  const button = (spot) => {
    const { key, box, shape, pieces } = spot;
    const classes = {
      legal: targets.has(key),
      marked: targets.has(key) && isMarked(spot),
      movable: pieces.length && sources.has(key) && (picked.length < 2 || key === picked[0]),
      taken: pieces.length || spot.hasCaption,
      picked: picked.includes(key),
      last: spot.isLast,
      winning: spot.isWinning,
      hinted: hinted.includes(key),
    };
    const label = [key, ...pieces, classes.legal && "legal"].filter(Boolean).join(", ");
    const names = { "data-key": key, "data-shape": shape, "aria-label": label };
    return element("button.square", { classes, ...place(box), ...names, onclick: () => click(key) });
  };

  const { width, height } = svg.viewBox.baseVal;
  const classes = { flipped: controls.isFlipped, rack: isRack };
  const grid = element(".grid", { classes, "--wide": width / 100, "--tall": height / 100 }, svg, spots.map(button));
  if (spots.length) withArrowKeys(grid);
  for (const card of svg.querySelectorAll(`[data-hand="${view.asked?.seat}"] [data-card]`)) allowPlaying(card, controls);
  const turning = controls.moves.filter((move) => move.turn);
  grid.append(...turning.flatMap((move) => turnButton(move, place, controls)));
  if (picking.finished.length) {
    grid.append(element(".moves.popover", { role: "group", "aria-label": "Which move?" }, picking.finished.map((move) => moveButton(move, controls))));
  }
  return grid;
}

/** A card that can be played in several ways is left to their buttons. */
function allowPlaying(card, { moves, hint, play }) {
  const [move, another] = moves.filter((each) => each.card === card.dataset.card);
  if (!move || another) return;
  card.classList.add("playable");
  card.classList.toggle("hinted", move.text === hint?.text);
  card.addEventListener("click", () => play(move));
}

/** The arrow is on the rim, and lights up the part that it would turn. */
function turnButton(move, place, controls) {
  const classes = { hinted: move.text === controls.hint?.text };
  const names = { "data-key": move.text, "aria-label": move.written, title: move.written };
  const arrow = element("button", { classes, ...names, onclick: () => controls.play(move) }, move.turn.isClockwise ? "↻" : "↺");
  return [element(".turning", place(move.turn.arrow), arrow), element(".turned", place(move.turn.part))];
}

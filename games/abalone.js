// Abalone's board. Pick one to three marbles in a line, and then one of the marked cells.

import { withArrowKeys } from "/static/board/keys.js";
import { element, useStyles } from "/static/dom.js";

export const canFlip = true;

const ROWS = "abcdefghi";
const STEPS = { e: [0, 1], w: [0, -1], ne: [1, 1], sw: [-1, -1], nw: [1, 0], se: [-1, 0] };
const ANGLES = { e: 0, se: 60, sw: 120, w: 180, nw: 240, ne: 300 };
const CELLS = [...ROWS].reverse().flatMap((row) => {
  const diagonals = [1, 2, 3, 4, 5, 6, 7, 8, 9];
  return diagonals.filter((n) => Math.abs(n - 1 - ROWS.indexOf(row)) <= 4).map((n) => row + n);
});

function beside(cell, way) {
  const [up, right] = STEPS[way];
  return (ROWS[ROWS.indexOf(cell[0]) + up] ?? "-") + (+cell.slice(1) + right);
}

/** Return the line of up to three cells from one to another, or null. */
function between(from, to) {
  for (const way of Object.keys(STEPS)) {
    const line = [from, beside(from, way), beside(beside(from, way), way)];
    if (line.includes(to)) return line.slice(0, line.indexOf(to) + 1);
  }
  return null;
}

/** Return the marbles that a move takes, the rearmost first, and their direction. */
function read({ term: [name, ...args] }, marbles) {
  const [way, first] = [args.at(-1), args[0] + args[1]];
  if (name === "shift") return { way, group: between(first, args[2] + args[3]), isSideways: true };
  if (name !== "push") return { group: [] };
  const group = [first];
  const follows = (cell) => marbles.get(cell) === marbles.get(first);
  while (group.length < 3 && follows(beside(group.at(-1), way))) group.push(beside(group.at(-1), way));
  return { way, group };
}

function marblesIn(fluents) {
  const cells = fluents.map(({ term }) => term).filter(([name]) => name === "cell");
  return new Map(cells.map(([, row, diagonal, role]) => [row + diagonal, role]));
}

export function draw(view, controls) {
  const [marbles, before] = [marblesIn(view.fluents), marblesIn(view.fluentsBefore)];
  const moves = controls.moves.map((move) => ({ move, ...read(move, marbles) }));
  const picked = controls.selection ?? [];
  const sign = controls.isFlipped !== (view.you === 1) ? -1 : 1;
  const mover = view.asked && view.seats[view.asked.seat].role;

  // A sideways move is shown beside the marble that was picked last, so no two share a cell.
  const targets = new Map();
  for (const { move, way, group, isSideways } of moves) {
    if (group.length && group.length === picked.length && group.every((cell) => picked.includes(cell))) {
      targets.set(beside(isSideways ? picked.at(-1) : group.at(-1), way), { move, way });
    }
  }
  const arrows = (move, hasMoved) => {
    const { way, group } = move ? read(move, hasMoved ? before : marbles) : { group: [] };
    return new Map(group.map((cell) => [hasMoved ? beside(cell, way) : cell, way]));
  };
  const [last, hinted] = [arrows(view.lastMoves[0], true), arrows(controls.hint, false)];

  function click(cell) {
    if (targets.has(cell)) return controls.play(targets.get(cell).move);
    if (!mover || marbles.get(cell) !== mover) {
      const advice = "Pick one to three of your marbles in a line, then a marked cell.";
      return controls.refuse(picked.length ? `Those marbles cannot move to ${cell}.` : advice);
    }
    if (picked.includes(cell)) return controls.select([]);
    const lines = picked.map((from) => between(from, cell));
    const isWhole = (line) =>
      line && picked.every((each) => line.includes(each)) && line.every((each) => marbles.get(each) === mover);
    controls.select(lines.find(isWhole) ?? [cell]);
  }

  const hollow = (cell) => {
    const [row, owner] = [ROWS.indexOf(cell[0]), marbles.get(cell)];
    const way = targets.get(cell)?.way ?? hinted.get(cell) ?? last.get(cell);
    const classes = { legal: targets.has(cell), hinted: hinted.has(cell), picked: picked.includes(cell), movable: mover && owner === mover };
    const notes = [cell, owner, classes.picked && "picked", classes.legal && `move ${way}`];
    return element(
      "button.hollow",
      {
        classes,
        "data-key": cell,
        "aria-label": notes.filter(Boolean).join(", "),
        "--x": sign * (+cell[1] - row / 2 - 3),
        "--y": sign * (4 - row),
        onclick: () => click(cell),
      },
      owner ? element(`span.marble.${owner}`, { "data-spot": cell, "data-piece": owner }) : !way && cell,
      way && element("span.arrow", { "--angle": `${ANGLES[way] + 90 - 90 * sign}deg` }),
    );
  };
  const count = (name) => +view.fluents.find(({ term }) => term[0] === name).term[1];
  const pass = moves.find(({ way }) => !way);
  return [
    withArrowKeys(element(".abalone", {}, CELLS.map(hollow))),
    pass && element("button.primary", { onclick: () => controls.play(pass.move) }, "Pass"),
    element("p.quiet.limit", {}, `${200 - 10 * count("tens") - count("ones")} moves left · six marbles off win`),
  ];
}

useStyles(`
  .abalone { position: relative; width: min(100%, (var(--height) - 2rem) / 0.866); aspect-ratio: 1 / 0.866;
    margin: 0 auto; container-type: inline-size; filter: drop-shadow(0 6px 10px #0005); }
  .abalone::before { content: ""; position: absolute; inset: 0;
    background: radial-gradient(circle at 45% 35%, #b07a45, #7c4d26 80%);
    clip-path: polygon(25% 0, 75% 0, 100% 50%, 75% 100%, 25% 100%, 0 50%); }
  .hollow { position: absolute; left: calc(50% + var(--x) * 10.4cqw); top: calc(50% + var(--y) * 9cqw);
    width: 9.4cqw; height: 9.4cqw; translate: -50% -50%; padding: 0; border: 0; border-radius: 50%;
    background: #553216; box-shadow: inset 0 0.5cqw 1cqw #000a, 0 0.2cqw 0 #fff3;
    color: #d9b48a; font-size: 2.5cqw; }
  .hollow:has(.dragged) { z-index: 2; pointer-events: none; }
  .marble { position: absolute; inset: 0; border-radius: 50%; box-shadow: 0 0.5cqw 0.8cqw #0009; }
  .marble.black { background: radial-gradient(circle at 35% 28%, #9aa0aa, #24262b 38%, #050506); }
  .marble.white { background: radial-gradient(circle at 35% 28%, #fff, #ece8dd 45%, #a9a396); }
  .hollow.picked .marble { box-shadow: 0 0 0 0.7cqw #5df09a; }
  .hollow.hinted:not(.picked) .marble { box-shadow: 0 0 0 0.7cqw var(--hint); }
  .arrow { position: absolute; inset: 36%; rotate: var(--angle); background: var(--last);
    clip-path: polygon(0 0, 100% 50%, 0 100%, 25% 50%); }
  .hinted .arrow { background: var(--hint); }
  .legal .arrow { inset: 26%; background: #22c96b; }
`);

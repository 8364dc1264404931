// A board of squares, as a `.board.json` describes it or the server infers it.

import { element, withArrowKeys } from "./dom.js";
import { facts, written } from "./plain.js";

const ROLE_COLOURS = ["#2563c9", "#d9532c", "#2f9e5b", "#9b4dca", "#d4a017", "#148f9c"];

export function draw(view, controls) {
  const { board } = view;
  const { pieces, others } = readState(view);
  const paths = controls.moves.map((move) => ({ move, squares: squaresOf(move, board, pieces) }));
  const picked = controls.selection ?? [];
  const open = paths.filter(({ squares }) => picked.every((square, n) => squares[n] === square));
  const finished = open.filter(({ squares }) => squares.length === picked.length);
  const last = view.lastMoves.flatMap((move) => squaresOf(move, board, pieces, true));
  const hinted = controls.hint ? squaresOf(controls.hint, board, pieces) : [];

  function click(square) {
    if (square === picked.at(-1)) return controls.select(picked.slice(0, -1));
    for (const path of [[...picked, square], [square]]) {
      const fitting = paths.filter(({ squares }) => path.every((each, n) => squares[n] === each));
      const isWhole = fitting.length === 1 && fitting[0].squares.length === path.length;
      if (isWhole) return controls.play(fitting[0].move);
      if (fitting.length) return controls.select(path);
    }
    const start = picked.length ? `from ${picked[0]} to` : "at";
    controls.refuse(`There is no legal move ${start} ${square}.`);
  }

  const squares = board.rows.flatMap((row, y) => [
    element("span.label", {}, row),
    ...board.columns.map((column, x) => {
      const square = `${column} ${row}`;
      const piece = pieces.get(square);
      const classes = {
        dark: (x + y) % 2,
        legal: open.some(({ squares }) => squares[picked.length] === square),
        picked: picked.includes(square),
        last: last.includes(square),
        hinted: hinted.includes(square),
      };
      const label = [square, piece, classes.legal && "legal"].filter(Boolean).join(", ");
      const onclick = () => click(board.drop ? landing(column, board, pieces) ?? square : square);
      const attributes = { classes, "data-key": square, "aria-label": label, onclick };
      return element("button.square", attributes, piece && drawPiece(piece, view));
    }),
  ]);
  const labels = ["", ...board.columns].map((column) => element("span.label", {}, column));
  const shape = { "--columns": board.columns.length, "--rows": board.rows.length };
  const choice = ({ move }) => {
    const attributes = { "data-key": move.text, onclick: () => controls.play(move) };
    return element("button.primary", attributes, move.term.map(written).join(" "));
  };
  const grid = element(".grid", { ...shape, "data-style": board.style ?? "chequered" }, squares, labels);
  return [
    withArrowKeys(grid),
    element(".moves.centred", {}, finished.map(choice)),
    board.inferred && others.length > 0 && facts(others),
  ];
}

function readState({ board, fluents }) {
  const [pieces, others] = [new Map(), []];
  for (const fluent of fluents) {
    const [name, ...args] = fluent.term.map(written);
    const [x, y] = [board.x ?? 0, board.y ?? 1];
    if (name !== board.fluent || !board.columns.includes(args[x]) || !board.rows.includes(args[y])) {
      others.push(fluent);
      continue;
    }
    const square = `${args[x]} ${args[y]}`;
    const piece = args.filter((_, place) => place !== x && place !== y).join(" ") || "●";
    if (piece !== board.blank) pieces.set(square, [pieces.get(square), piece].join(" ").trim());
  }
  return { pieces, others };
}

/** Return the squares that a move names, in order. */
function squaresOf({ term }, board, pieces, isPlayed = false) {
  const args = term.slice(1).flat(Infinity);
  if (board.drop && board.columns.includes(args[0])) {
    const top = board.rows.map((row) => `${args[0]} ${row}`).find((square) => pieces.has(square));
    return [isPlayed ? top : landing(args[0], board, pieces)];
  }
  const squares = [];
  for (let n = 0; n + 1 < args.length; n++) {
    if (board.columns.includes(args[n]) && board.rows.includes(args[n + 1])) {
      squares.push(`${args[n]} ${args[++n]}`);
    }
  }
  return squares;
}

function landing(column, board, pieces) {
  return board.rows.map((row) => `${column} ${row}`).findLast((square) => !pieces.has(square));
}

function drawPiece(name, { board, seats }) {
  const look = board.pieces?.[name];
  if (look) return element("span.piece", { "data-shape": look.shape, "--colour": look.colour });
  const roles = seats.map((seat) => seat.role.toLowerCase());
  const colourOf = (seat) => (CSS.supports("color", roles[seat]) ? roles[seat] : ROLE_COLOURS[seat]);
  if (roles.includes(name)) {
    return element("span.piece", { "data-shape": "disc", "--colour": colourOf(roles.indexOf(name)) });
  }
  // Rulesheets mostly begin a piece's name as they do its owner's.
  const owners = roles.filter((role) => role[0] === name[0]);
  const seat = owners.length === 1 && roles.length > 1 ? roles.indexOf(owners[0]) : -1;
  const attributes = { "data-shape": "tile", "--letters": name.length, "--colour": ROLE_COLOURS[seat] };
  return element("span.piece", attributes, name);
}

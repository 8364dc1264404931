// A board. The server draws it; this lays a button on each spot, and turns clicks into moves.

import { drawing, element, withArrowKeys } from "./dom.js";
import { facts } from "./plain.js";

export function draw(view, controls) {
  const { svg, width, height, spots } = view.picture;
  const ways = controls.moves.flatMap((move) => move.paths.map((path) => ({ move, path })));
  const picked = controls.selection ?? [];
  const beginningWith = (start) => ways.filter(({ path }) => start.every((key, n) => path[n] === key));
  const open = beginningWith(picked);
  const hinted = controls.moves.find((move) => move.text === controls.hint?.text)?.paths[0] ?? [];

  function click(key) {
    if (key === picked.at(-1) && !open.some(({ path }) => path[picked.length] === key)) {
      return controls.select(picked.slice(0, -1));
    }
    const target = controls.moves.find(({ column }) => column.includes(key))?.paths[0][0] ?? key;
    for (const start of [[...picked, target], [target]]) {
      const fitting = beginningWith(start);
      const isWhole = fitting.length === 1 && fitting[0].path.length === start.length;
      if (isWhole) return controls.play(fitting[0].move);
      if (fitting.length) return controls.select(start);
    }
    controls.refuse(`There is no legal move ${picked.length ? `from ${picked[0]} to` : "at"} ${key}.`);
  }

  const next = new Set(open.map(({ path }) => path[picked.length]));
  const button = ({ key, box: [x, y, across, down], shape, pieces, isLast }) => {
    const classes = {
      legal: next.has(key),
      taken: pieces.length,
      picked: picked.includes(key),
      last: isLast,
      hinted: hinted.includes(key),
    };
    const label = [key, ...pieces, classes.legal && "legal"].filter(Boolean).join(", ");
    const place = { "--x": x, "--y": y, "--across": across, "--down": down };
    const names = { "data-key": key, "data-shape": shape, "aria-label": label, title: label };
    return element("button.square", { classes, ...place, ...names, onclick: () => click(key) });
  };
  const choice = (move) =>
    element("button.primary", { "data-key": move.text, onclick: () => controls.play(move) }, move.written);
  const choices = picked.length
    ? open.filter(({ path }) => path.length === picked.length).map(({ move }) => move)
    : controls.moves.filter((move) => move.needsButton);
  const size = { "--wide": width, "--tall": height };
  return [
    withArrowKeys(element(".grid", size, drawing(svg), spots.map(button))),
    element(".moves.centred", {}, choices.map(choice)),
    facts(view.facts),
    view.allFacts && element("details", {}, element("summary.quiet", {}, "The position as a list"), facts(view.allFacts)),
  ];
}

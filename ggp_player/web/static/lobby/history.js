// The list of past matches, in which a series is one entry.

import { element, titled } from "../dom.js";
import { playerName } from "./seats.js";

export function pastMatches({ recent, games }) {
  if (!recent.length) return element("p.quiet", {}, "Every match is saved as it goes, and listed here.");
  const titleOf = (name) => {
    const game = games.find((each) => each.name === name);
    return game?.opening ? `${game.title}, ${titled(game.opening)}` : game?.title || titled(name);
  };
  const usual = games.find((each) => !each.specialists.length);
  const seated = (name, seats) => {
    const { levels } = games.find((each) => each.name === name && each.levels) ?? usual;
    return seats.map(({ player, role }) => `${playerName(player, levels)} as ${role}`).join(", ");
  };
  const row = ({ page, game, seats, turns, result, started, series }) =>
    element(
      "li",
      {},
      element("a", { href: `/matches/${page}` }, titleOf(game), series && `, a series of ${series.games}`),
      element("span", {}, series ? standing(series, seats) : result ? titled(result) : `At turn ${turns + 1}`),
      element("span.quiet", {}, seated(game, seats)),
      element("time.quiet", {}, new Date(started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })),
    );
  return element("ul.recent", {}, recent.filter((each) => each.series || !each.seriesId).map(row));
}

function standing({ played, tally }, seats) {
  const [first] = tally;
  if (!played || !("wins" in first)) return `${played} played`;
  const draws = first.draws ? `, ${first.draws} drawn` : "";
  return `${tally.map(({ wins }, place) => `${titled(seats[place].role)} won ${wins}`).join(", ")}${draws}`;
}

// The list of past matches, in which a series is one entry.

import { element, titled } from "../dom.js";

export function pastMatches({ recent, games }) {
  if (!recent.length) return element("p.quiet", {}, "Every match is saved as it goes, and listed here.");
  const titleOf = (name) => {
    const game = games.find((each) => each.name === name);
    return game?.opening ? `${game.title}, ${titled(game.opening)}` : game?.title || titled(name);
  };
  const row = ({ page, game, seats, turns, result, started, series }) =>
    element(
      "li",
      {},
      element("a", { href: `/matches/${page}` }, titleOf(game), series && `, a series of ${series.games}`),
      element("span", {}, series ? standing(series) : result ? titled(result) : `At turn ${turns + 1}`),
      element("span.quiet", {}, seats.join(", ")),
      element("time.quiet", {}, new Date(started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })),
    );
  return element("ul.recent", {}, recent.filter((each) => each.series || !each.seriesId).map(row));
}

function standing({ played, tally }) {
  const [first] = tally;
  if (!played || !("wins" in first)) return `${played} played`;
  const draws = first.draws ? `, ${first.draws} drawn` : "";
  return `${played} played, won ${tally.map((each) => each.wins).join(" to ")}${draws}`;
}

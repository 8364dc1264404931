// The tally of games in a row, with a link to each; and from each, the way back.

import { element, heading, titled } from "../dom.js";

export function wayBack({ partOf }) {
  if (!partOf) return null;
  return element("p.limit", {}, `Game ${partOf.number} of ${partOf.games} · `, element("a", { href: `/matches/${partOf.id}` }, "Back to the series"));
}

export function series({ series: games, seats }) {
  if (!games) return [];
  const cells = (tag, texts) => element("tr", {}, texts.map((text) => element(tag, {}, text)));
  const hasRivals = "wins" in games.tally[0];
  const row = ({ seat, wins, draws, losses, meanGoal, meanScore }) =>
    cells("td", [titled(seats[seat].role), ...(hasRivals ? [wins, draws, losses] : []), (meanScore ?? meanGoal)?.toFixed(1)]);
  const mean = games.tally[0].meanScore === null ? "Mean goal" : "Mean score";
  const header = cells("th", ["", ...(hasRivals ? ["Won", "Drawn", "Lost"] : []), mean]);
  const link = ({ number, id, goals }) => {
    const winners = games.tally.filter((_, place) => goals[place] === Math.max(...goals)).map(({ seat }) => seats[seat]);
    const winner = hasRivals && winners.length === 1 && winners[0];
    const label = `Game ${number}: ${winner ? `${winner.role} won` : hasRivals ? "a draw" : `goal ${goals[0]}`}`;
    const swatch = winner && element("span.swatch", { "--colour": winner.colour });
    return element("a.chip", { href: `/matches/${id}`, "aria-label": label, title: label, "data-key": id }, number, swatch);
  };
  return [
    heading(`Tally after ${games.played} of ${games.games} games`),
    element("table.tally", {}, header, games.tally.map(row)),
    element(".series-games", {}, games.matches.map(link)),
    games.others > 0 && element("p.quiet", {}, `The table leaves out ${games.others} with other players.`),
  ];
}

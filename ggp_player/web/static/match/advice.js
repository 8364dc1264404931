// What the computer makes of a position: the evaluation bar, and the best moves.

import { element, heading, titled } from "../dom.js";
import { isWatched } from "./status.js";

const figure = (value) => (typeof value === "number" ? value.toFixed(1) : "");

/** The bar is the goal that the person, or else the first player, can expect. It keeps its last value until there is a new one. */
export function evaluationBar(bar, view, isOn) {
  bar.hidden = !isOn;
  const seat = view.you ?? view.seats.findIndex((each) => !each.isChance);
  const rival = view.seats.find((each, place) => place !== seat && !each.isChance);
  const watched = isWatched(view) && view.search?.seat === seat ? view.search.confidence : null;
  const value = view.seats[seat].goal ?? view.analysis?.values[seat] ?? watched;
  bar.style.setProperty("--own", view.seats[seat].colour);
  bar.style.setProperty("--rival", rival?.colour ?? "var(--line)");
  if (value === null) return;
  bar.style.setProperty("--value", `${value}%`);
  bar.title = `${titled(view.seats[seat].role)} can expect ${figure(value)} of 100`;
  Object.assign(bar, { role: "meter", ariaLabel: "Evaluation bar", ariaValueNow: figure(value) });
  bar.dataset.value = Math.round(value);
}

/** A person who plays sees the computer's opinion only on asking. */
export function advice(view, showsEvaluation) {
  const link = { href: `/api/matches/${view.id}/search`, target: "_blank", "data-key": "watch" };
  const watch = view.canWatch && element("a", link, "Watch the search in 3D");
  const roleOf = ({ seat }) => view.seats[seat].role;
  const { hint, analysis, search } = view;
  if (view.asked && hint) return [...findings(`Hint: ${hint.written}`, hint), watch];
  if (showsEvaluation && view.seats[analysis?.seat]?.isToMove) return [...findings(`Best moves for ${roleOf(analysis)}`, analysis), watch];
  if (search && (showsEvaluation || isWatched(view))) return [...findings(`Confidence of ${roleOf(search)}`, search), watch];
  return [watch];
}

function findings(title, { effort, confidence, isProven, bestMoves }) {
  const row = (move) =>
    element("tr", {}, element("th", {}, move.written), element("td", {}, figure(move.value)), element("td.quiet", {}, remark(move)));
  const amount = element("strong.confidence", {}, isProven && "proven ", figure(confidence));
  return [
    element(".spread", {}, heading(title), confidence !== null && amount),
    confidence === null && element("p.quiet", {}, "Too few playouts to tell."),
    element("table", { "aria-label": "Best moves" }, bestMoves.map(row)),
    effort && element("p.quiet.small", {}, `${titled(effort)}. Values are expected goals, from 0 to 100.`),
  ];
}

function remark({ chance, isProven, visits }) {
  if (typeof chance === "number") return `${Math.round(100 * chance)}% of the time`;
  if (isProven) return "proven";
  return visits ? `${visits.toLocaleString("en")} visit${visits > 1 ? "s" : ""}` : "";
}

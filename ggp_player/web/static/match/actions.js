// The buttons and switches of a match.

import { ask } from "../api.js";
import { element, openDialog } from "../dom.js";
import { seatFields, specsIn } from "../lobby/seats.js";
import { isWatched } from "./status.js";

const CLOCKS = [0.1, 0.5, 1, 2, 5, 10, 30, 60];

export function actions(match, canFlip) {
  const { view } = match;
  const { canGoBack, canUndo, asked, isPaused, isOver, isFinished, series, turn, turns } = view;
  const button = (label, isEnabled, onclick, key = label) => element("button", { "data-key": key, disabled: !isEnabled, onclick }, label);
  const primary = (label, onclick) => element("button.primary", { "data-key": label, onclick }, label);
  const hasMore = series && series.played < series.games;
  const [reviewing, watched] = [reviewAction(view), isWatched(view)];
  const pause = () => match.act("pause", { paused: !match.view.isPaused });
  return [
    turn < turns && canGoBack && button("Play on from here", true, () => match.act("branch", { turn: match.view.turn })),
    isFinished && hasMore && !watched && primary("Next game", () => match.act("next")),
    isOver && !hasMore && primary("Play again", () => match.act("branch", { turn: 0 })),
    reviewing && button(reviewing, true, () => match.act("review", { stop: match.view.isReviewing }), "Review"),
    canGoBack && button("Undo", canUndo, () => match.act("undo")),
    !watched && !isFinished && button("Hint", asked, () => match.act("hint")),
    (watched || isPaused) && (hasMore || !isFinished) && button(isPaused ? "Resume" : "Pause", true, pause, "Pause"),
    canFlip && button("Flip", true, () => match.change({ isTurnedRound: !match.isTurnedRound })),
    button("Players", true, () => changePlayers(match)),
    !view.isInFog && element("a.button", { href: `/api/${match.path}/record`, download: "", "data-key": "Save" }, "Save"),
  ];
}

export function options(match) {
  const { playClock, isFinished, seats } = match.view;
  const onchange = ({ target }) => match.change({ showsEvaluation: target.checked });
  const toggle = element("input", { type: "checkbox", role: "switch", checked: match.showsEvaluation, "data-key": "evaluation", onchange });
  const option = (seconds) => element("option", { value: seconds, selected: seconds === playClock }, `${seconds} s a move`);
  const clocks = [...new Set([...CLOCKS, playClock])].sort((a, b) => a - b).map(option);
  const setClock = ({ target }) => match.act("clock", { playClock: +target.value });
  const clock = element("select", { "data-key": "clock", "aria-label": "Clock", disabled: isFinished, onchange: setClock }, clocks);
  const thinker = seats.some((seat) => seat.isTimed) ? "Computer" : "Hints";
  return [element("label", {}, toggle, "Evaluation"), element("label", {}, element("span.quiet", {}, thinker), clock)];
}

export function stepper(match) {
  const step = (label, sign, turns) => element("button", { "aria-label": label, title: label, onclick: () => match.step(turns) }, sign);
  return element(
    ".stepper",
    {},
    step("First turn", "«", -Infinity),
    step("Previous turn", "‹", -1),
    element("input", { type: "range", min: 0, "aria-label": "Turn", oninput: ({ target }) => match.goTo(+target.value) }),
    step("Next turn", "›", 1),
    step("Last turn", "»", Infinity),
  );
}

async function changePlayers(match) {
  const { players } = await ask("lobby").catch(() => ({ players: [] }));
  const { seats, levels, specialists, isOver, turn } = match.view;
  const own = seats.filter((seat) => !seat.isChance);
  const fields = seatFields(own.map((seat) => seat.role), own.map((seat) => seat.spec), levels, [...players, ...specialists]);
  const onsubmit = ({ target }) => match.act("players", { players: specsIn(target), turn: isOver ? 0 : turn });
  const foot = element(".dialog-foot", {}, element("button.primary", {}, isOver ? "Play again" : "Play on"));
  openDialog("Players", element("form", { method: "dialog", onsubmit }, element(".dialog-body", {}, fields), foot));
}

function reviewAction({ isFinished, isHidden, isReviewing, review }) {
  if (!isFinished || isHidden) return false;
  if (isReviewing) return "Stop reviewing";
  return review ? !review.turns.every((each) => each.proven) && "Look deeper" : "Review";
}

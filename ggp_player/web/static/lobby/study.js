// Have the player study a game, and watch its strength rise.

import { ask, gamePath } from "../api.js";
import { drawing, element, refill, sleep } from "../dom.js";

const MINUTES = [1, 5, 30];
const POLL_MILLISECONDS = 700;

export function studyPanel({ name, levels }) {
  const path = `${gamePath(name)}/study`;
  const level = levels.find(({ spec }) => spec === "uct").name;
  const [findings, actions] = [element(".fields"), element(".beside")];
  const problem = element("p.problem", { role: "alert" });
  const progress = element("progress", { "aria-label": "Study" });
  let isFollowing = false;
  let shown;

  const send = (body) => ask(path, body).then(follow, (error) => (problem.textContent = error.message));
  const button = (label, body) => element("button", { type: "button", "data-key": label, onclick: () => send(body) }, label);

  function draw(report) {
    problem.textContent = report.failure;
    progress.value = report.progress ?? 0;
    refill(findings, element("p", { role: "status" }, sentence(report, level)), drawing(report.svg));
    if (report.isRunning === shown) return;
    shown = report.isRunning;
    refill(actions, shown ? [progress, button("Stop", { stop: true })] : MINUTES.map((minutes) => button(`Study for ${minutes} min`, { minutes })));
  }

  async function follow() {
    if (isFollowing) return;
    isFollowing = true;
    try {
      do draw(await ask(path));
      while (shown && (await sleep(POLL_MILLISECONDS), panel.isConnected));
    } catch (error) {
      problem.textContent = error.message;
    }
    isFollowing = false;
  }

  const panel = element("details", { ontoggle: follow }, element("summary", {}, "Let it study this game"), element(".fields", {}, findings, actions, problem));
  // In a small window the curve would grow out of sight.
  new ResizeObserver(() => panel.open && panel.scrollIntoView({ block: "nearest" })).observe(panel);
  return panel;
}

function sentence({ isRunning, activity, seconds, curve, beatsPlayouts }, level) {
  const time = seconds < 90 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`;
  const last = curve.at(-1);
  const strength = last ? ` Its Elo is ${Math.round(last.elo)}, where judging moves by random games has 0.` : "";
  const known = seconds >= 1 ? `It has studied for ${time}.${strength}` : "";
  if (isRunning) return `${activity}… ${known}`;
  if (!known) return `It learns by playing itself, and the level ${level} keeps what it has learned.`;
  if (beatsPlayouts) return `${known} The level ${level} now plays by what it has learned.`;
  return `${known} That has not yet beaten its usual search, so the level ${level} plays as before.`;
}

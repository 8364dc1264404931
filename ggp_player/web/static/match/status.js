// Who plays, whose move it is, and how the game has ended.

import { element, titled } from "../dom.js";
import { playerName } from "../lobby/seats.js";

const GIVES_CHECK = /^[KQRBNOa-h]\S+\+$/;

export const isWatched = (view) => view.seats.every((seat) => seat.spec !== "human");

export function seats(view) {
  const card = ({ role, colour, player, isToMove, isThinking, isTimed, isChance, score }, seat) => {
    const name = seat === view.you ? "You" : playerName(player, view.levels);
    return (
      !isChance &&
      element(
        ".seat",
        { classes: { "to-move": isToMove } },
        element("span.swatch", { "--colour": colour }),
        element(".who", {}, element("strong", {}, titled(role)), element("span.quiet", { title: player }, name)),
        element("span.score", { title: view.unit || null }, score),
        isThinking && isTimed && element(".clock", { role: "timer", "aria-label": `${view.playClock} s to think`, "--seconds": `${view.playClock}s` }),
      )
    );
  };
  return view.seats.map(card);
}

/** A board's script may have better words than the server for the move that is `wanted`. */
export function status(view, wanted) {
  const notice = view.notice && element("p.problem", {}, view.notice);
  if (!view.ending) return [notice || element("p", {}, prompt(view, wanted))];
  const { headline, reason } = view.ending;
  const classes = { won: /^(You won|Solved)/.test(headline), lost: /^(You lost|Not solved)/.test(headline) };
  return [element(".result", { classes }, element("strong", {}, headline), " ", reason && element("p", {}, `${reason}.`)), notice];
}

function prompt({ turn, turns, isStuck, asked, activity, isPaused, seats: all, you, lastMoves }, wanted) {
  if (turn < turns) return `Looking back, after turn ${turn} of ${turns}`;
  if (isStuck) return "The rules leave a role without a move, so play cannot go on";
  if (asked && !activity.includes("hint")) {
    const whose = asked.seat === you ? "Your move" : `${titled(all[asked.seat].role)} to move`;
    const check = lastMoves.some(({ written }) => GIVES_CHECK.test(written)) && "Check";
    return [check, whose, wanted?.(asked.moves) ?? asked.wanted, activity.startsWith("Compiling") && `${activity}…`].filter(Boolean).join(". ");
  }
  return isPaused && !activity ? "Paused" : `${activity || "Playing"}…`;
}

export function limit({ moveLimit, turn, isInFog, isOver }) {
  if (isInFog) return element("p.limit", {}, "This is only what you know.");
  return moveLimit && !isOver && element("p.limit", {}, `${moveLimit - turn} of ${moveLimit} moves left`);
}

export function whyNot(view) {
  if (view.turn < view.turns) return "You are looking back. Go to the last turn to play.";
  return view.isOver ? "The game is over." : "It is not your turn.";
}

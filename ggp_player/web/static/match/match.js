// A match's page. The server holds the match; this follows it, and sends what the person does.

import { ask, enterMatch, Unreachable } from "../api.js";
import { say, sleep } from "../dom.js";
import { Screen } from "./screen.js";
import { whyNot } from "./status.js";

const RETRY_MILLISECONDS = 1000;
const PAUSE_MILLISECONDS = 40;

export async function showMatch(main, id) {
  const match = new Match(id, await ask(`matches/${id}`));
  const script = match.view.board?.script && (await import(`/boards/${match.view.board.script}`));
  match.screen = new Screen(main, match, script);
  match.screen.draw();
  await match.follow();
}

class Match {
  /** The turn being looked back at, or null for the present. */
  turn = null;
  /** What the board has picked, or null until it picks in this position. */
  selection = null;
  /** The stamp of the position in which a move has been sent. */
  movedIn = null;
  isTurnedRound = false;
  showsEvaluation = sessionStorage.showsEvaluation === "true";

  constructor(id, view) {
    this.path = `matches/${id}`;
    this.view = view;
  }

  async follow() {
    for (let isLost = false; ; ) {
      const waiting = (this.waiting = new AbortController());
      const query = new URLSearchParams();
      if (this.turn !== null) query.set("turn", this.turn);
      if (this.isCurrent && !isLost) query.set("after", this.view.version);
      try {
        const view = await ask(`${this.path}?${query}`, undefined, waiting.signal);
        if (isLost) say("");
        isLost = false;
        if (!waiting.signal.aborted) this.take(view);
      } catch (error) {
        if (waiting.signal.aborted) continue;
        say(error.message);
        if (!(error instanceof Unreachable)) return;
        isLost = true;
      }
      await sleep(isLost ? RETRY_MILLISECONDS : PAUSE_MILLISECONDS);
      // A browser has few connections to a server, so a hidden tab gives its own up.
      while (document.hidden) await sleep(RETRY_MILLISECONDS / 4);
    }
  }

  take(view) {
    const moment = ({ stamp, turn, asked }) => `${stamp} ${turn} ${asked?.seat}`;
    if (moment(view) !== moment(this.view)) this.selection = null;
    this.view = view;
    this.isCurrent = true;
    this.change({});
  }

  /** Set some of what the page alone keeps, and show the result. */
  change(fields) {
    Object.assign(this, fields);
    sessionStorage.showsEvaluation = this.showsEvaluation;
    this.screen.draw();
    const { canAnalyse, analysis, isAnalysing, turn, notice } = this.view;
    if (this.showsEvaluation && canAnalyse && !analysis && !isAnalysing && !notice) {
      ask(`${this.path}/analyse`, { turn }).catch((error) => say(error.message));
    }
  }

  goTo(turn) {
    this.turn = turn === null || turn >= this.view.turns ? null : Math.max(turn, 0);
    this.isCurrent = false;
    this.waiting?.abort();
  }

  step(turns) {
    this.goTo((this.turn ?? this.view.turn) + turns);
  }

  /** Return whether the server took it. */
  async act(action, fields = {}) {
    say("");
    const body = { stamp: this.view.stamp, ...fields };
    const view = await ask(`${this.path}/${action}`, body).catch((error) => say(error.message));
    if (view && view.id !== this.view.id) enterMatch(view);
    else this.goTo(null);
    return Boolean(view);
  }

  /** The board stays as it was until the turn is played, so it can be clicked after a move. */
  async play(move) {
    if (!this.view.asked) return say(whyNot(this.view));
    this.movedIn = this.view.stamp;
    if (await this.act("move", { seat: this.view.asked.seat, move: move.text })) return;
    this.change({ movedIn: null, selection: [] });
  }

  /** What a board's `draw` is given, besides the view. */
  get controls() {
    const { asked, hint, analysis, picture } = this.view;
    return {
      moves: asked?.moves ?? [],
      hint: asked && (hint || (this.showsEvaluation && analysis) || null),
      selection: this.selection,
      isFlipped: this.isTurnedRound !== Boolean(picture?.facesAway),
      select: (selection) => {
        say("");
        this.change({ selection });
      },
      play: (move) => this.play(move),
      refuse: (reason) => say(asked ? reason : whyNot(this.view)),
    };
  }
}

// Where each part of a match's page is, and when it is drawn again.

import { ask } from "../api.js";
import { animated } from "../board/animate.js";
import * as board from "../board/board.js";
import { moveButton } from "../board/choices.js";
import { allowDragging } from "../board/drag.js";
import * as plain from "../board/facts.js";
import { element, heading, refill, setTitle, titled } from "../dom.js";
import { actions, options, stepper } from "./actions.js";
import { advice, evaluationBar } from "./advice.js";
import { fitter } from "./fit.js";
import * as panels from "./panels.js";
import { markTurn, onTurnClicked } from "./review.js";
import { series, wayBack } from "./series.js";
import { limit, seats, status } from "./status.js";
import { whyCard } from "./why.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

export class Screen {
  parts = {};
  drawn = {};

  constructor(main, match, script) {
    [this.match, this.script] = [match, script];
    refill(main, this.layout());
    this.fit = fitter(main, this.parts.board, this.parts.options);
    allowDragging(this.parts.board);
    // The second half of a double click would make a move in the next position, or press the next button.
    const isRepeat = ({ detail, target }) => detail > 1 && target.closest(detail === 2 ? ".board, .moves, .actions" : ".board, .moves");
    main.addEventListener("click", (event) => isRepeat(event) && event.stopPropagation(), true);
    addEventListener("keydown", (event) => this.onKey(event));
  }

  get canFlip() {
    const { picture, seats: all } = this.match.view;
    return this.script ? this.script.canFlip : picture?.spots.length > 0 && !picture.isRack && all.filter((seat) => !seat.isChance).length > 1;
  }

  onKey(event) {
    const { match } = this;
    const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    if (isTaken || event.target.closest("input:not([type=checkbox]), select, dialog")) return;
    if (event.key === "Escape") match.change({ selection: [] });
    else if (event.key === "f" && this.canFlip) match.change({ isTurnedRound: !match.isTurnedRound });
    else if (event.key in STEPS) match.step(STEPS[event.key]);
  }

  layout() {
    const { match } = this;
    const part = (name, tag, attributes) => (this.parts[name] = element(tag, attributes));
    const explain = (atom) => ask(`${match.path}/why?${new URLSearchParams({ atom, turn: match.view.turn })}`);
    this.stepper = stepper(match);
    return element(
      ".match",
      {},
      element(".stage", {}, part("bar", ".bar"), part("board", ".board", { tabindex: -1 })),
      element(
        ".side",
        {},
        part("seats", ".seats"),
        part("status", ".status", { role: "status" }),
        part("facts", ".at-hand"),
        part("choices", ".moves.choices", { tabindex: -1 }),
        part("actions", ".actions", { tabindex: -1 }),
        part("options", ".options"),
        element(
          "aside",
          {},
          part("series", "section.card"),
          part("review", "section.card", { onclick: onTurnClicked((turn) => match.goTo(turn)) }),
          part("advice", "section.card"),
          element("section.card", {}, this.stepper, part("played", "ol.played", { "aria-label": "Moves" })),
          part("rules", "section.card"),
          this.folded("legal", "Legal moves"),
          this.folded("state", "The whole position"),
          !match.view.rules && !match.view.isInFog && whyCard(explain),
        ),
      ),
    );
  }

  /** A card that is filled only while it is open. */
  folded(name, title) {
    const contents = (this.parts[name] = element("", { tabindex: -1 }));
    return element("details.card", { ontoggle: () => this.draw() }, element("summary", {}, heading(title)), contents);
  }

  draw() {
    const { match, parts } = this;
    const { view, controls, showsEvaluation } = match;
    const drawer = this.script || (view.picture ? board : plain);
    setTitle(view.title || titled(view.game));
    const position = [view.stamp, view.turn, view.asked, controls.hint?.text, view.facts];
    const isOpen = (name) => parts[name].parentNode.open;
    // A piece that was dragged stays where it was put, until the turn has been played.
    if (match.movedIn !== view.stamp || view.asked || view.turn < view.turns || view.notice) {
      const looks = [position, view.picture?.svg, match.selection, controls.isFlipped];
      this.update("board", looks, () => drawer.draw(view, controls), (redraw) => animated(parts.board, redraw));
    }
    const buttons = controls.moves.filter((move) => move.needsButton && !move.turn && drawer === board);
    this.update("choices", position, () => buttons.map((move) => moveButton(move, controls)));
    this.update("seats", [view.seats, view.stamp, view.playClock], () => seats(view));
    this.show("status", status(view, drawer.wanted));
    this.show("facts", [drawer === board && plain.facts(plain.withoutOffered(view, buttons), view.pieces), limit(view), wayBack(view)]);
    this.show("actions", actions(match, this.canFlip));
    this.update("options", [view.playClock, view.isFinished, view.seats.map((seat) => seat.isTimed)], () => options(match));
    evaluationBar(parts.bar, view, showsEvaluation);
    this.show("advice", advice(view, showsEvaluation));
    this.update("review", [view.review, view.isReviewing], () => panels.review(view));
    markTurn(parts.review, view.turn);
    this.update("series", view.series, () => series(view));
    this.update("rules", view.rules, () => panels.rules(view));
    this.update("played", [view.stamp, view.turn, view.isInFog], () => panels.played(view, (turn) => match.goTo(turn)), (redraw) => {
      redraw();
      parts.played.scrollTop = (parts.played.querySelector(".current")?.offsetTop ?? 0) - parts.played.clientHeight / 2;
    });
    if (isOpen("legal")) this.update("legal", position, () => panels.legalMoves(controls));
    if (isOpen("state")) this.update("state", view.allFacts, () => plain.facts(view.allFacts, {}, String));
    Object.assign(this.stepper.querySelector("input"), { max: view.turns, value: match.turn ?? view.turn });
    this.fit();
  }

  /** Redraw a part only when its inputs have changed, or a click could land on what has just gone. */
  update(name, inputs, contents, around = (redraw) => redraw()) {
    const key = JSON.stringify(inputs);
    if (this.drawn[name] !== key) around(() => refill(this.parts[name], contents()));
    this.drawn[name] = key;
  }

  /** For a part that is quick to make, and whose markup tells whether it has changed. */
  show(name, contents) {
    this.update(name, contents.map((node) => node?.outerHTML), () => contents);
  }
}

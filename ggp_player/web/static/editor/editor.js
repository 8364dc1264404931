// Write, paste or upload rules. They are checked as they change, and their first position is drawn.

import { ask, gamePath, upload } from "../api.js";
import { facts } from "../board/facts.js";
import { drawing, element, refill, setTitle } from "../dom.js";
import { filePicker, rulesAndBoard } from "../files.js";
import { editorAddress, openSetup } from "../lobby/setup.js";
import { CodeArea } from "./code.js";

const QUIET_MILLISECONDS = 500;

export async function showEditor(main) {
  setTitle("Your own rules");
  const wanted = new URLSearchParams(location.search).get("game");
  const editor = new Editor(wanted ? await ask(gamePath(wanted)) : { name: await freeName(), text: "" });
  refill(main, editor.layout());
  await editor.check({ showsFirst: true });
}

async function freeName() {
  const taken = (await ask("lobby")).games.map((game) => game.name);
  let number = 1;
  while (taken.includes(`game_${number}.kif`)) number += 1;
  return `game_${number}.kif`;
}

class Editor {
  constructor({ name, text, board }) {
    this.board = board;
    this.name = element("input", { value: name, "aria-label": "Name", spellcheck: "false" });
    this.code = new CodeArea(text, () => this.changed());
    this.savedText = this.code.text;
    this.verdict = element("p.verdict", { role: "status" });
    this.problems = element("ul.problems", { "aria-label": "Problems" });
    this.preview = element(".preview");
    this.failure = element("p.problem", { role: "alert" });
    this.play = element("button.primary", { disabled: true, onclick: () => this.attempt(this.start()) }, "Play");
    this.checks = 0;
    addEventListener("beforeunload", (event) => this.code.text !== this.savedText && event.preventDefault());
  }

  layout() {
    const picker = filePicker("Open files", (files) => this.open(files), (error) => this.fail(error), true);
    const save = element("button", { onclick: () => this.attempt(this.save()) }, "Save");
    return element(
      ".editor",
      {},
      element(".tools", {}, this.name, picker, save, this.play),
      element(".findings", {}, this.failure, this.verdict, this.problems),
      this.code.node,
      this.preview,
    );
  }

  fail(error) {
    this.failure.textContent = error.message;
  }

  attempt(work) {
    this.failure.textContent = "";
    return work.catch((error) => this.fail(error));
  }

  async files() {
    return { ...(await upload(new File([this.code.text], this.name.value))), board: this.board };
  }

  async open(files) {
    const { rules, board } = rulesAndBoard(files);
    if (this.code.text !== this.savedText) await this.save();
    if (rules) return location.assign(editorAddress((await ask("games", { ...rules, board })).name));
    this.board = board;
    await this.check();
  }

  async save() {
    const text = this.code.text;
    const { name } = await ask("games", await this.files());
    [this.name.value, this.savedText] = [name, text];
    history.replaceState(null, "", editorAddress(name));
    setTitle(`${name}, saved`);
    return name;
  }

  async start() {
    const name = await this.save();
    const lobby = await ask("lobby");
    const game = lobby.games.find((each) => each.name === name);
    if (game.hasErrors) await this.check();
    else openSetup(game, lobby);
  }

  changed() {
    setTitle("Your own rules");
    clearTimeout(this.timer);
    this.checks += 1;
    this.timer = setTimeout(() => this.attempt(this.check()), QUIET_MILLISECONDS);
  }

  /** What was found stays until a later check has found otherwise. */
  async check({ showsFirst = false } = {}) {
    const number = (this.checks += 1);
    if (!this.code.text.trim()) return this.show([], "The board is drawn as soon as the rules load.", false);
    const files = await this.files();
    const { errors, warnings } = await ask("rules/problems", files);
    if (number !== this.checks) return;
    const found = [...errors.map((each) => ({ ...each, isError: true })), ...warnings];
    this.show(found, verdict(errors.length, warnings.length), !errors.length);
    if (showsFirst && found.length) this.code.scrollTo(found[0].line);
    if (errors.length) return;
    const position = await ask("rules/preview", files).catch((error) => ({ failure: error.message }));
    if (number !== this.checks) return;
    this.play.disabled = Boolean(position.failure);
    refill(this.preview, position.failure ? element("p.problem", {}, position.failure) : firstPosition(position));
  }

  show(problems, words, canPlay) {
    const item = ({ line, message, isError }) =>
      element(
        "li",
        { classes: { error: isError } },
        element("button.link", { onclick: () => this.code.goTo(line) }, `Line ${line}`),
        ` ${message}`,
      );
    this.code.mark(problems);
    refill(this.problems, problems.map(item));
    this.verdict.textContent = words;
    this.play.disabled = !canPlay;
    this.preview.classList.toggle("outdated", !canPlay);
  }
}

function verdict(errors, warnings) {
  const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  if (errors) return `${count(errors, "error")}: the rules do not load.`;
  return warnings ? `The rules load, with ${count(warnings, "warning")}.` : "The rules load.";
}

function firstPosition({ svg, facts: known, caption, moves, moveCount, warnings }) {
  const more = moveCount > moves.length ? `and ${moveCount - moves.length} more` : "";
  return [
    ...warnings.map((warning) => element("p.problem", {}, warning)),
    ...drawing(svg),
    element("strong", {}, caption),
    facts(known),
    moves.length > 0 && element(".moves.quiet", {}, moves.map((move) => element("span.chip", {}, move)), more),
  ];
}

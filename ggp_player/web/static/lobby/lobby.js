// The front page: pick a game, bring your own, or open a match.

import { ask, enterMatch } from "../api.js";
import { element, heading, refill } from "../dom.js";
import { filePicker, rulesAndBoard } from "../files.js";
import { pastMatches } from "./history.js";
import { editorAddress, openSetup } from "./setup.js";

export async function showLobby(main) {
  Object.assign(document.getElementById("way-out"), { href: "/edit", textContent: "Write a game" });
  const lobby = await ask("lobby");
  const tiles = (label, games) => element(".games", { role: "group", "aria-label": label }, games.map((game) => tile(game, lobby)));
  const [rulesProblem, recordProblem] = [0, 1].map(() => element("p.problem", { role: "alert" }));
  const tell = (place) => (error) => (place.textContent = error.message);
  const openRecord = ([file]) => ask("records", file).then(enterMatch);
  const ways = [
    filePicker("Load a rulesheet", keepRules, tell(rulesProblem), true),
    element("a.button", { href: "/edit" }, "Write or paste rules"),
    element("span.quiet", {}, "Pick its board.json too, if it has one."),
  ];
  refill(
    main,
    element(
      ".lobby",
      {},
      preparationNote(),
      tiles("Games", lobby.games.filter((game) => !game.of && !game.isOwn)),
      card("Your own games", tiles("Your own games", lobby.games.filter((game) => game.isOwn)), element(".beside", {}, ways), rulesProblem),
      card("Your matches", pastMatches(lobby), filePicker("Open a match record", openRecord, tell(recordProblem)), recordProblem),
    ),
  );
}

const card = (title, ...parts) => element("section.card", {}, heading(title), parts);

function tile(game, lobby) {
  const label = game.title || game.name;
  const onclick = () => (game.hasErrors ? location.assign(editorAddress(game.name)) : openSetup(game, lobby));
  const source = `/pictures/${encodeURIComponent(game.name)}.svg`;
  return element(
    "button",
    { "data-key": game.name, "aria-label": label, onclick },
    !game.hasErrors && element("img", { src: source, alt: "", loading: "lazy", onerror: ({ target }) => target.remove() }),
    element("strong", {}, label),
    game.hasErrors ? element("span.summary.problem", {}, "Has errors") : element("span.summary", {}, game.summary),
  );
}

async function keepRules(files) {
  const { rules, board } = rulesAndBoard(files);
  if (!rules) throw new Error("A board file needs its rulesheet. Pick the two together.");
  const { name } = await ask("games", { ...rules, board });
  location.assign(editorAddress(name));
}

/** A line that follows the first run's compiling, and goes away when that is over. */
function preparationNote() {
  const note = element("p.quiet", { role: "status", hidden: true });
  async function follow() {
    const { progress } = await ask("preparation").catch(() => ({ progress: null }));
    note.hidden = !progress;
    note.textContent = progress ? `${progress}. You can start a match meanwhile.` : "";
    if (progress !== null) setTimeout(follow, 500);
  }
  follow();
  return note;
}

// The front page: pick a game and its players, or open a match.

import { ask, upload } from "./api.js";
import { element, refill, say, titled } from "./dom.js";
import { seatFields, specsIn } from "./seats.js";

export async function showLobby(main) {
  document.getElementById("new-match").hidden = true;
  const { games, players, defaults, recent } = await ask("lobby");
  const menu = element(".games", { role: "group", "aria-label": "Games" });
  const seats = element(".fields");
  let chosen;

  function choose(game) {
    chosen = game;
    const usual = (_, seat) => defaults.players[seat] ?? (seat ? "uct" : "human");
    refill(seats, seatFields(game.roles, game.roles.map(usual), [...players, ...game.specialists]));
    const button = (each, key) => {
      const attributes = { type: "button", "data-key": key, "aria-pressed": `${each === game}` };
      return element("button", { ...attributes, onclick: () => choose(each) }, titled(each.name));
    };
    refill(menu, games.map(button));
  }

  async function loadRules(file) {
    games.push({ name: file.name, file, ...(await ask("rules", file)) });
    choose(games.at(-1));
    say("");
  }

  const clock = element("input", { type: "number", min: 0.01, step: "any", value: defaults.playClock });
  const count = element("input", { type: "number", min: 1, value: defaults.games });
  const start = element("button.primary", {}, "Start");

  async function onsubmit(event) {
    event.preventDefault();
    start.disabled = true;
    const settings = { players: specsIn(seats), playClock: +clock.value, games: +count.value };
    const game = chosen.file ?? { game: chosen.name };
    await ask("matches", { ...game, ...settings }).then(enter, (error) => say(error.message));
    start.disabled = false;
  }

  choose(games.find((game) => game.name === "othello") ?? games[0]);
  const pace = element(".fields", {}, field("Seconds a move", clock), field("Games in a row", count));
  const openRecord = (file) => ask("records", file).then(enter);
  refill(
    main,
    element(
      "form.lobby",
      { onsubmit },
      card("Game", menu, filePicker("Load a rulesheet", loadRules)),
      card("Players", seats, pace, start),
      card("Matches", recentList(recent), filePicker("Open a match record", openRecord)),
    ),
  );
}

const enter = ({ id }) => location.assign(`/matches/${id}`);
const card = (title, ...parts) => element("section.card", {}, element("h2", {}, title), parts);
const field = (name, input) => element("label.field", {}, element("span", {}, name), input);

function filePicker(label, use) {
  const onchange = async ({ target }) => {
    if (target.files.length) await upload(target.files[0]).then(use).catch((error) => say(error.message));
    target.value = "";
  };
  return element("label.button.picker", {}, label, element("input", { type: "file", onchange }));
}

function recentList(matches) {
  if (!matches.length) return element("p.quiet", {}, "Every match is saved as it goes, and listed here.");
  const row = ({ id, game, players, turns, isOver }) => {
    const details = `${players.join(", ")} · ${isOver ? "finished" : `turn ${turns + 1}`}`;
    const link = element("a", { href: `/matches/${id}` }, titled(game));
    return element("li", {}, link, element("span.quiet", {}, details));
  };
  return element("ul.recent", {}, matches.map(row));
}

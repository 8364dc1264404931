// The dialog that starts a match. Its usual choices are a side and a level; the rest is folded away.

import { ask, enterMatch, gamePath } from "../api.js";
import { element, field, openDialog, refill, titled } from "../dom.js";
import { seatFields, specsIn } from "./seats.js";
import { studyPanel } from "./study.js";

const WATCH = -1;
const EVERYBODY = -2;

export const editorAddress = (name) => `/edit?${new URLSearchParams({ game: name })}`;

export function openSetup(game, { games, players, defaults }) {
  const { roles, levels } = game;
  const openings = games.filter((each) => (each.of ?? each.name) === game.name);
  const choice = { name: game.name, side: 0, level: levels.find((level) => level.name === localStorage.level) ?? levels.at(-1) };
  const [seats, remark, problem] = [element(".fields"), element("p.quiet"), element("p.problem", { role: "alert" })];

  const seat = (specs) => refill(seats, seatFields(roles, specs, levels, [...players, ...game.specialists]));
  const chosenSpecs = () => roles.map((_, each) => ([each, EVERYBODY].includes(choice.side) ? "human" : choice.level.spec));
  function choose(change) {
    Object.assign(choice, change);
    if (change.level) localStorage.level = change.level.name;
    levelChoice.hidden = !chosenSpecs().some((spec) => spec !== "human");
    remark.textContent = choice.level.summary;
    seat(chosenSpecs());
  }

  const sides = [
    ...roles.map((role, each) => [roles.length > 1 ? titled(role) : "Play", each]),
    ...(roles.length > 1 && !game.isHidden ? [[roles.length > 2 ? "All sides" : "Both sides", EVERYBODY]] : []),
    ["Watch", WATCH],
  ];
  const sideChoice = radios(roles.length > 1 ? "You play" : "You", sides, choice.side, (side) => choose({ side }));
  const levelChoice = radios("The computer", levels.map((level) => [level.name, level]), choice.level, (level) => choose({ level }));
  levelChoice.append(remark);
  choose({});
  // Players that were named on the command line take the place of the usual choices.
  const hasOwnPlayers = defaults.players.length > 0;
  if (hasOwnPlayers) {
    seat(chosenSpecs().map((spec, each) => defaults.players[each] ?? spec));
    sideChoice.hidden = levelChoice.hidden = true;
  }

  const clock = element("input", { type: "number", min: 0.01, step: "any", value: defaults.playClock });
  const count = element("input", { type: "number", min: 1, value: defaults.games });
  const start = element("button.primary.start", { autofocus: true }, "Start");
  async function onsubmit(event) {
    event.preventDefault();
    start.disabled = true;
    const settings = { game: choice.name, players: specsIn(seats), playClock: +clock.value, games: +count.value };
    await ask("matches", settings).then(enterMatch, (error) => (problem.textContent = error.message));
    start.disabled = false;
  }

  const pace = [field("Seconds a move", clock), field("Games in a row", count)];
  const contents = element(
    ".dialog-body",
    {},
    game.rules && element("p", {}, game.rules),
    sideChoice,
    levelChoice,
    openings.length > 1 && openingChoice(openings, (name) => (choice.name = name)),
    folded("Players, clock and series", hasOwnPlayers, element(".fields", {}, seats, pace)),
    !game.isHidden && studyPanel(game),
    ruleActions(game, problem),
  );
  openDialog(game.title || game.name, element("form", { onsubmit }, contents, element(".dialog-foot", {}, problem, start)));
}

const folded = (title, open, contents) => element("details", { open }, element("summary", {}, title), contents);

/** Each option is a label and its value. */
function radios(legend, options, chosen, choose) {
  const radio = ([label, value]) => {
    const input = element("input", { type: "radio", name: legend, checked: value === chosen, onchange: () => choose(value) });
    return element("label", {}, input, label);
  };
  return element("fieldset", {}, element("legend", {}, legend), element(".radios", {}, options.map(radio)));
}

function openingChoice(openings, choose) {
  const picture = element("img.opening", { src: `/pictures/${openings[0].name}.svg`, alt: "The opening position" });
  const onchange = ({ target }) => {
    choose(target.value);
    picture.src = `/pictures/${target.value}.svg`;
  };
  const options = openings.map(({ name, opening }) => element("option", { value: name }, titled(opening ?? "standard")));
  return element(".beside", {}, field("Opening", element("select", { onchange, "data-key": "opening" }, options)), picture);
}

function ruleActions({ name, isOwn }, problem) {
  const onclick = () =>
    ask(`${gamePath(name)}/remove`, {}).then(() => location.assign("/new"), (error) => (problem.textContent = error.message));
  return element(
    ".beside",
    {},
    element("a", { href: editorAddress(name) }, isOwn ? "Edit the rules" : "Edit a copy of the rules"),
    isOwn && element("button.link", { type: "button", onclick }, "Remove from the list"),
  );
}

import { element, refill } from "./dom.js";
import { showEditor } from "./editor/editor.js";
import { showLobby } from "./lobby/lobby.js";
import { showMatch } from "./match/match.js";

const main = document.getElementById("main");
const [, section, id] = location.pathname.split("/");
const show = { matches: showMatch, edit: showEditor }[section] ?? showLobby;
show(main, id).catch((error) => refill(main, element("p.problem", { role: "alert" }, error.message)));

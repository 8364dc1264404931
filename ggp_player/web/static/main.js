import { say } from "./dom.js";
import { showLobby } from "./lobby.js";
import { showMatch } from "./match.js";

const main = document.getElementById("main");
const [, section, id] = location.pathname.split("/");
const shown = section === "matches" ? showMatch(main, id) : showLobby(main);
shown.catch((error) => say(error.message));

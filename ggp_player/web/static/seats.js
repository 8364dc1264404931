// Fields in which to name a player for each role.

import { element } from "./dom.js";

const OTHER = "another spec…";

/** Returns the fields; `specsIn` reads them. */
export function seatFields(roles, specs, suggestions) {
  return roles.map((role, seat) => {
    const choices = [...new Set([...suggestions, specs[seat]]), OTHER];
    const text = element("input.spec", {
      value: specs[seat],
      hidden: true,
      "aria-label": `Spec for ${role}`,
      placeholder: "minimax:depth=4",
      spellcheck: "false",
    });
    const onchange = ({ target }) => {
      text.hidden = target.value !== OTHER;
      if (text.hidden) text.value = target.value;
      else text.select();
    };
    const options = choices.map((spec) => element("option", { selected: spec === specs[seat] }, spec));
    const menu = element("select", { onchange, "aria-label": `Player for ${role}` }, options);
    return element(".field", {}, element("span", {}, role), menu, text);
  });
}

export function specsIn(form) {
  return [...form.querySelectorAll("input.spec")].map((input) => input.value);
}

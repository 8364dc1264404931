// Fields in which to name a player for each role: a person, a level, or any spec.

import { element, titled } from "../dom.js";

const OTHER = "another spec…";

/** Return a player's name for people. */
export function playerName(spec, levels) {
  return spec === "human" ? "Person" : (levels.find((level) => level.spec === spec)?.name ?? spec);
}

/** Returns the fields; `specsIn` reads them. */
export function seatFields(roles, specs, levels, suggestions) {
  const named = ["human", ...levels.map((level) => level.spec)];
  return roles.map((role, seat) => {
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
    const option = (spec) => element("option", { value: spec, selected: spec === specs[seat] }, playerName(spec, levels));
    const others = [...new Set([...suggestions, specs[seat], OTHER])].filter((spec) => !named.includes(spec));
    const options = [...named.map(option), element("optgroup", { label: "By spec" }, others.map(option))];
    const menu = element("select", { onchange, "aria-label": `Player for ${role}` }, options);
    return element(".field", {}, element("span", {}, titled(role)), menu, text);
  });
}

export function specsIn(form) {
  return [...form.querySelectorAll("input.spec")].map((input) => input.value);
}

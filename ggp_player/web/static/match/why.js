// For whoever is writing the rules: why an atom holds in the position shown, or why a move is not legal.

import { element, refill, say } from "../dom.js";

export function whyCard(explain) {
  const input = element("input", { "aria-label": "A move or an atom", placeholder: "A move or an atom", spellcheck: "false" });
  const answer = element("ul.reasons", { "aria-label": "Explanation" });
  const step = ({ text, line, parts }) =>
    element("li", {}, text, line && element("span.quiet", {}, ` line ${line}`), parts.length > 0 && element("ul", {}, parts.map(step)));
  const onsubmit = (event) => {
    event.preventDefault();
    explain(input.value).then(({ tree }) => refill(answer, step(tree)), (error) => say(error.message));
  };
  const form = element("form.question", { onsubmit }, input, element("button", {}, "Why?"));
  return element("section.card", {}, element("h2", {}, "Ask the rules"), form, answer);
}

// A text area with line numbers, and remarks beside their lines.

import { element, refill } from "../dom.js";

export class CodeArea {
  constructor(text, oninput) {
    const attributes = { "aria-label": "Rules", spellcheck: "false", autocapitalize: "off", wrap: "off" };
    this.input = element("textarea", { ...attributes, placeholder: "Paste or write your rules here." });
    this.input.addEventListener("input", () => {
      this.fit();
      oninput();
    });
    [this.numbers, this.remarks] = [element("pre.numbers", { "aria-hidden": true }), element(".remarks")];
    this.node = element(".code", {}, this.numbers, element(".sheet", {}, this.remarks, this.input));
    this.text = text;
  }

  get text() {
    return this.input.value;
  }

  set text(text) {
    this.input.value = text;
    this.fit();
  }

  /** The area is as large as its text, so that it scrolls together with the numbers and remarks. */
  fit() {
    const lines = this.text.split("\n");
    this.numbers.textContent = lines.map((_, place) => place + 1).join("\n");
    this.node.style.setProperty("--lines", lines.length);
    this.node.style.setProperty("--columns", lines.reduce((most, line) => Math.max(most, line.replaceAll("\t", "    ").length), 0));
  }

  /** Each problem has a `line`, a `message`, and `isError`. */
  mark(problems) {
    const lines = this.text.split("\n");
    const remark = ([line, own]) =>
      element(
        ".remark",
        { classes: { error: own.some((each) => each.isError) }, "--number": line, "data-line": line },
        element("span.under", {}, lines[line - 1] ?? ""),
        element("span", {}, own.map((each) => each.message).join(" · ")),
      );
    refill(this.remarks, [...Map.groupBy(problems, (each) => each.line)].map(remark));
  }

  scrollTo(line) {
    const remark = this.remarks.querySelector(`[data-line="${line}"]`);
    this.node.scrollTo(0, (remark?.offsetTop ?? 0) - this.node.clientHeight / 3);
  }

  /** Put the caret at the start of a line. */
  goTo(line) {
    const start = this.text.split("\n", line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    this.input.focus({ preventScroll: true });
    this.input.setSelectionRange(start, start);
    this.scrollTo(line);
  }
}

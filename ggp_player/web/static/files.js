// Picking files.

import { upload } from "./api.js";
import { element } from "./dom.js";

/** `use` is given the files as the server wants them. */
export function filePicker(label, use, onFailure, multiple = false) {
  const onchange = async ({ target }) => {
    const files = Promise.all([...target.files].map(upload));
    if (target.files.length) await files.then(use).catch(onFailure);
    target.value = "";
  };
  return element("label.button.picker", {}, label, element("input", { type: "file", multiple, onchange }));
}

/** Tell a rulesheet from its board file. Either may be missing. */
export function rulesAndBoard(files) {
  const board = files.find(({ name }) => /\.json$/i.test(name));
  return { rules: files.find((each) => each !== board), board };
}

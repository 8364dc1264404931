// The review's panel, which the server draws. The page of `ggp review --out` holds this file too.

export const onTurnClicked = (goTo) => ({ target }) => {
  const leading = target.closest("[data-turn]");
  if (leading) goTo(+leading.dataset.turn);
};

/** Pick out the position that is shown, on the curve and in the table. */
export function markTurn(card, turn) {
  const former = card.querySelector("tr.current");
  for (const each of card.querySelectorAll("[data-turn]")) each.classList.toggle("current", +each.dataset.turn === turn);
  const [table, row] = [card.querySelector(".reviewed"), card.querySelector("tr.current")];
  if (row && row !== former) table.scrollTop = row.offsetTop - table.clientHeight / 2;
}

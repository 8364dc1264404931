// On a phone the controls lie under the board, and what lies between them depends on the game.

const [LEAST_PIXELS, GAP_PIXELS] = [240, 8];

/** Return what shrinks the board until `last` is in the window. It grows again only with the window, so that it does not pump from turn to turn. */
export function fitter(page, board, last) {
  let width = innerWidth;
  function fit() {
    const [own, lowest] = [board, last].map((part) => part.getBoundingClientRect());
    const excess = lowest.bottom + scrollY + GAP_PIXELS - document.documentElement.clientHeight;
    if (lowest.top >= own.bottom && excess >= 1) page.style.setProperty("--room", `${Math.max(own.height - excess, LEAST_PIXELS)}px`);
  }
  // Scrolling changes a phone's height too, as its address bar goes.
  addEventListener("resize", () => {
    if (width !== innerWidth) page.style.removeProperty("--room");
    width = innerWidth;
    fit();
  });
  return fit;
}

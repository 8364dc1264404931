// Dragging a piece is a click on its spot, and then one on the spot where it is let go. If it cannot go there, it is put back.

const LEAST_PIXELS = 5;

/** A board marks the buttons of pieces that can be taken up as `movable`, and gives each piece `data-spot`. */
export function allowDragging(board) {
  board.addEventListener("pointerdown", (down) => {
    const source = down.button === 0 && down.target.closest("button.movable");
    if (!source) return;
    const { key } = source.dataset;
    const listening = new AbortController();
    const find = (name) => [...board.querySelectorAll(`[data-${name}="${CSS.escape(key)}"]`)].at(-1);
    let piece;

    function follow({ clientX, clientY }) {
      const [across, downward] = [clientX - down.clientX, clientY - down.clientY];
      if (!piece?.isConnected) {
        if (Math.hypot(across, downward) < LEAST_PIXELS) return;
        board.setPointerCapture(down.pointerId);
        if (!find("key").classList.contains("picked")) find("key").click();
        if (!(piece = find("spot"))) return;
        piece.ownerSVGElement?.append(piece);
        piece.classList.add("dragged");
      }
      piece.style.translate = inOwnUnits(piece, across, downward);
    }

    function letGo({ type, clientX, clientY }) {
      listening.abort();
      if (!piece) return;
      const under = document.elementFromPoint(clientX, clientY);
      const target = under?.closest(".board button.legal");
      if (type === "pointerup" && target) target.click();
      else if (find("key").classList.contains("picked") && !find("key").contains(under)) find("key").click();
      else piece.style.translate = "";
      piece.classList.remove("dragged");
    }

    const { signal } = listening;
    addEventListener("pointermove", follow, { signal });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, letGo, { signal });
    addEventListener("keydown", ({ key: pressed }) => pressed === "Escape" && listening.abort(), { signal });
  });
}

/** Return a shift on the screen as a `translate` for a piece, whose picture may be scaled and flipped. */
export function inOwnUnits(piece, across, down) {
  const svg = piece.ownerSVGElement;
  const scale = svg ? (svg.viewBox.baseVal.width / svg.clientWidth) * (svg.closest(".flipped") ? -1 : 1) : 1;
  return `${across * scale}px ${down * scale}px`;
}

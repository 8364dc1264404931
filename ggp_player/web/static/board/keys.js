// Moving about a board with the keyboard.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Make a board one stop for Tab, within which the arrow keys go to the nearest square. */
export function withArrowKeys(board) {
  const squares = [...board.querySelectorAll("button")];
  const enter = (square) => squares.forEach((each) => (each.tabIndex = each === square ? 0 : -1));
  enter(squares.find((square) => square.classList.contains("legal")) ?? squares[0]);
  board.addEventListener("focusin", (event) => enter(event.target));
  board.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key];
    const from = event.target.getBoundingClientRect();
    const distance = (square) => {
      const to = square.getBoundingClientRect();
      const [x, y] = [to.x - from.x, to.y - from.y];
      const ahead = x * dx + y * dy;
      return ahead > 1 ? ahead + 2 * Math.abs(x * dy - y * dx) : Infinity;
    };
    const nearest = squares.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    if (distance(nearest) < Infinity) nearest.focus();
  });
  return board;
}

// Which spots lead on to a move, given those that are picked already.

export class Picking {
  constructor(moves, picked) {
    this.moves = moves;
    this.picked = picked;
    this.ways = moves.flatMap((move) => move.paths.map((path) => ({ move, path })));
    this.open = this.beginningWith(picked);
    this.next = new Set(this.open.map(({ path }) => path[picked.length]).filter(Boolean));
  }

  beginningWith(start) {
    return this.ways.filter(({ path }) => start.every((key, place) => path[place] === key));
  }

  /** The spots of pieces that can be taken up. */
  get sources() {
    return new Set(this.ways.filter(({ path }) => path.length > 1).map(({ path }) => path[0]));
  }

  /** The multiple jumps that their last spot alone tells apart, by that spot. */
  get shortcuts() {
    const jumps = this.open.filter(({ move, path }) => move.isJump && this.picked.length && !this.next.has(path.at(-1)));
    const byEnd = [...Map.groupBy(jumps, ({ path }) => path.at(-1))];
    return new Map(byEnd.filter(([, own]) => own.length === 1).map(([end, [{ move }]]) => [end, move]));
  }

  /** The moves that need no further spot, but a choice among them or a confirmation. */
  get finished() {
    return this.picked.length ? this.open.filter(({ path }) => path.length === this.picked.length).map(({ move }) => move) : [];
  }

  /** Return the `move` that a click makes, or the spots that are then `picked`, or null. */
  after(key) {
    if (key === this.picked.at(-1) && !this.next.has(key)) return { picked: this.picked.slice(0, -1) };
    if (this.shortcuts.has(key)) return { move: this.shortcuts.get(key) };
    const target = this.moves.find(({ column }) => column.includes(key))?.paths[0][0] ?? key;
    for (const picked of [[...this.picked, target], [target]]) {
      const fitting = this.beginningWith(picked);
      if (fitting.length === 1 && fitting[0].path.length === picked.length) return { move: fitting[0].move };
      if (fitting.length) return { picked };
    }
    return null;
  }
}

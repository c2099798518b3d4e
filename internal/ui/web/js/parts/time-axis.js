// Puts times on a line. A long stretch in which everything waits, as for an approval overnight, is
// folded, or it would leave no room for the work.

import { duration } from "../lib/format.js";

/** @typedef {{start: number, end: number}} Stretch */

const longWait = 5 * 60 * 1000;

/** Steps between ticks, in milliseconds, that read well as times. */
const tickSteps = [
  ...[1, 10, 100, 1000].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
  ...[10, 20, 30, 60, 120, 300, 600, 1200, 1800].map((seconds) => seconds * 1000),
  ...[1, 2, 4, 6, 12, 24, 48, 120, 240].map((hours) => hours * 3600000),
];

/** @param {Stretch[]} stretches */
const lengthOf = (stretches) => stretches.reduce((sum, { start, end }) => sum + end - start, 0);

/**
 * @param {Stretch} whole
 * @param {Stretch[]} busy
 */
function foldsIn(whole, busy) {
  const gaps = [];
  let reached = whole.start;
  for (const { start, end } of [...busy.toSorted((a, b) => a.start - b.start), { start: whole.end, end: whole.end }]) {
    if (start - reached > longWait) gaps.push({ start: reached, end: start });
    reached = Math.max(reached, end);
  }
  const rest = lengthOf([whole]) - lengthOf(gaps);
  return rest > 0 ? gaps.filter((gap) => lengthOf([gap]) > 2 * rest) : [];
}

/**
 * @param {Stretch} whole
 * @param {Stretch[]} busy the stretches in which something other than waiting happens
 */
export function timeAxis(whole, busy) {
  const folds = foldsIn(whole, busy);
  const unfolded = Math.max(1, lengthOf([whole]) - lengthOf(folds));
  const foldWidth = unfolded / 5;
  const width = unfolded + folds.length * foldWidth;

  /** @param {number} time */
  function place(time) {
    const saved = folds.map(({ start, end }) => {
      const passed = Math.min(1, Math.max(0, (time - start) / (end - start)));
      return passed * (end - start - foldWidth);
    });
    return (time - whole.start - saved.reduce((sum, ms) => sum + ms, 0)) / width;
  }

  const step = tickSteps.find((size) => width / size <= 8) ?? width / 4;
  const ticks = [whole.start, ...folds.map((fold) => fold.end)].flatMap((from, i) => {
    const first = Math.ceil((from - whole.start) / step);
    const limit = place(folds[i]?.start ?? whole.end) - 0.04;
    return Array.from({ length: 9 }, (_, n) => (first + n) * step)
      .filter((ms) => place(whole.start + ms) < limit && whole.start + ms < (folds[i]?.start ?? whole.end))
      .map((ms) => ({ at: place(whole.start + ms), label: ms ? duration(ms).replace(/\.0(?=s)| 0[smh]$/, "") : "0" }));
  });
  return { place, ticks, folds };
}

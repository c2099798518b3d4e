// Places steps on a grid: a column for each depth, and a row for each segment, in which no edge crosses a step.

/** @typedef {{step: Step, column: number, row: number, parents: Cell[]}} Cell */

/**
 * Gives each step its depth, and drops the needs that another need implies.
 * @param {Step[]} steps
 */
function toCells(steps) {
  const byName = new Map(steps.map((step) => [step.name, step]));
  const last = steps.filter((step) => !step.finally).map((step) => step.name);
  /** @type {Map<string, {cell: Cell, ancestors: Set<Cell>}>} */
  const known = new Map();

  /** @param {Step} step */
  function visit(step) {
    let found = known.get(step.name);
    if (found) return found;
    found = { cell: { step, column: 0, row: 0, parents: [] }, ancestors: new Set() };
    known.set(step.name, found);
    const names = new Set(step.finally ? [...step.needs, ...last] : step.needs);
    const needs = [...names].flatMap((name) => byName.get(name) ?? []).map(visit);
    const { cell, ancestors } = found;
    for (const need of needs) for (const ancestor of need.ancestors) ancestors.add(ancestor);
    cell.parents = needs.map((need) => need.cell).filter((parent) => !ancestors.has(parent));
    for (const parent of cell.parents) ancestors.add(parent);
    cell.column = Math.max(-1, ...cell.parents.map((parent) => parent.column)) + 1;
    return found;
  }
  return steps.map((step) => visit(step).cell);
}

/**
 * @param {Step[]} steps
 * @returns {Cell[][]} the cells of each segment
 */
export function layOut(steps) {
  const cells = toCells(steps);
  // An edge runs along its parent's row until the gap before its child, so that stretch is kept free.
  /** @type {Map<Cell, number>} */
  const reach = new Map();
  /** @type {Map<number, Cell[]>} */
  const segments = new Map();
  for (const cell of cells.toSorted((a, b) => a.column - b.column)) {
    for (const parent of cell.parents) reach.set(parent, cell.column - 1);
    segments.set(cell.step.segment, [...(segments.get(cell.step.segment) ?? []), cell]);
  }

  /** @type {number[]} the last column that is taken in each row */
  const taken = [];
  for (const segment of segments.values()) {
    const first = /** @type {Cell} */ (segment[0]);
    let row = first.parents.length ? Math.min(...first.parents.map((parent) => parent.row)) : 0;
    while ((taken[row] ?? -1) >= first.column) row++;
    taken[row] = Math.max(...segment.map((cell) => reach.get(cell) ?? cell.column));
    for (const cell of segment) cell.row = row;
  }
  return [...segments.values()];
}

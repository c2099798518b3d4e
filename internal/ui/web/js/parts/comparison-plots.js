// Chooses the plots of a comparison: a value against a param, all params at once, and the curves.

import { curves } from "../charts/curves.js";
import { parallel } from "../charts/parallel.js";
import { suitsLog } from "../charts/scale.js";
import { scatter } from "../charts/scatter.js";
import { h } from "../lib/dom.js";
import { pairs, toNumber } from "../lib/format.js";
import { param } from "../lib/route.js";
import { cellsOf, fullTitle, isInput, isNumeric, keyOf, labelOf } from "./columns.js";
import { choice, toggle } from "./controls.js";

const [mostCurves, mostAxes] = [12, 5];

/**
 * @param {Column[]} columns
 * @returns {[string, string][]}
 */
const options = (columns) => columns.map((column) => [keyOf(column), fullTitle(column)]);

/**
 * @param {Column[]} columns
 * @param {string} name the URL's param
 */
const named = (columns, name) => columns.find((column) => keyOf(column) === param(name));

/**
 * @param {Comparison} comparison
 * @param {(row: Row, i: number) => string} linkTo
 */
export function comparisonPlots({ columns, rows, series }, linkTo) {
  const inputs = columns.filter(isInput);
  const varied = inputs.filter((column) => column.differs);
  const results = columns.filter((column) => !isInput(column) && isNumeric(column, rows));
  const y =
    named(results, "y") ??
    results.find((column) => column.goal) ??
    results.find((column) => column.differs) ??
    results[0];
  const candidates = [...inputs, ...results];
  const variety = (/** @type {Column} */ column) => new Set(cellsOf(column, rows)).size;
  const richest = inputs.toSorted((a, b) => variety(b) - variety(a))[0];
  const x = named(candidates, "x") ?? richest ?? results.findLast((column) => column !== y);

  /** @param {Column} column */
  const dimension = (column) => {
    const numeric = isNumeric(column, rows);
    const numbers = cellsOf(column, rows)
      .map((text) => toNumber(text))
      .filter(Number.isFinite);
    const canLog = numeric && numbers.every((value) => value > 0);
    return {
      title: fullTitle(column),
      texts: rows.map((row) => row.cells[keyOf(column)]),
      numeric,
      chosen: isInput(column),
      canLog,
      log: canLog && suitsLog(numbers),
    };
  };
  const marks = rows.map((row, i) => {
    const settings = pairs(Object.fromEntries(varied.map((column) => [column.name, row.cells[keyOf(column)] ?? ""])));
    return { id: i, label: `${labelOf(row)} ${settings}`.trim(), href: linkTo(row, i), best: row.best };
  });

  const plots = [];
  if (x && y) {
    const across = dimension(x);
    if (param("logx")) across.log = across.canLog && param("logx") === "yes";
    const controls = [
      choice("Plot", "y", options(results), keyOf(y)),
      choice("against", "x", options(candidates), keyOf(x), { logx: "" }),
      across.canLog && toggle("log", "logx", across.log),
    ];
    const others = varied.filter((column) => column !== x);
    const families = rows.map((row) => JSON.stringify(others.map((column) => row.cells[keyOf(column)])));
    plots.push(scatter(controls, across, dimension(y), marks, families));
  }
  if (y && varied.length > 1) plots.push(parallel([...varied.slice(0, mostAxes), y].map(dimension), marks));
  const names = [...new Set(series.flatMap((some) => Object.keys(some)))];
  for (const name of names.slice(0, mostCurves)) {
    const points = (/** @type {number} */ id) => new Map(Object.entries(series[id] ?? {})).get(name) ?? [];
    plots.push(
      curves(
        name,
        marks.map((mark) => ({ ...mark, points: points(mark.id) })).filter((line) => line.points.length),
      ),
    );
  }
  return plots.length > 0 && h("div", { class: "plots" }, plots);
}

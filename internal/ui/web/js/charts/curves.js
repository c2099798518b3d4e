// A value that was written many times, such as a loss for each epoch, with a line for each row.

import { h, svg } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { param } from "../lib/route.js";
import { toggle } from "../parts/controls.js";
import { axes, box, colorOf, figure, tip, tipLine, toX, toY } from "./frame.js";
import { linear, logarithmic } from "./scale.js";

/** @typedef {import("./frame.js").Mark & {points: [number, number][]}} Line */

const mostInTip = 10;

/**
 * @param {Line} line
 * @param {(write: number) => number} distance
 */
const nearest = (line, distance) => line.points.reduce((a, b) => (distance(b[0]) < distance(a[0]) ? b : a));

/**
 * @param {string} name
 * @param {Line[]} lines each with a point at least
 */
export function curves(name, lines) {
  const all = lines.flatMap((line) => line.points);
  const values = all.map(([, value]) => value);
  const canLog = values.every((value) => value > 0);
  const log = canLog && param(`log:${name}`) === "yes";
  const across = linear(
    all.map(([write]) => write),
    { pad: 0.02, whole: true },
  );
  const up = log ? logarithmic(values) : linear(values);

  /** @param {PointerEvent} event */
  function onpointermove(event) {
    const drawing = /** @type {SVGElement} */ (event.currentTarget);
    const bounds = drawing.getBoundingClientRect();
    const x = ((event.clientX - bounds.left) / bounds.width) * box.width;
    const distance = (/** @type {number} */ write) => Math.abs(toX(across.place(write)) - x);
    const found = lines.map((line) => ({ line, point: nearest(line, distance) }));
    const write = found.map(({ point }) => point[0]).reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const there = found
      .filter(({ point }) => distance(point[0]) <= distance(write) + 2)
      .sort((a, b) => b.point[1] - a.point[1]);
    drawing.querySelector(".cursor")?.setAttribute("d", `M${toX(across.place(write))} ${box.top}V${box.bottom}`);
    const rows = there.slice(0, mostInTip).map(({ line, point }) => tipLine(line, number(point[1])));
    tip(event, across.place(write), h("div", { class: "dim" }, `write ${write}`), rows);
  }

  const paths = lines.map((line) => {
    const points = line.points.map(([write, value]) => `${toX(across.place(write))},${toY(up.place(value))}`).join(" ");
    return svg("polyline", {
      class: line.best ? "curve best" : "curve",
      points,
      "data-row": line.id,
      style: colorOf(line.id),
    });
  });
  const props = {
    "aria-label": `${name}, in the order of writing`,
    "data-series": name,
    onpointermove,
    onpointerleave: (/** @type {Event} */ event) => tip(event),
  };
  const caption = [h("b", {}, name), canLog && toggle("log", `log:${name}`, log)];
  return figure(
    "curves",
    caption,
    props,
    axes(across.ticks, up.ticks, "n-th write"),
    svg("path", { class: "cursor" }),
    paths,
  );
}

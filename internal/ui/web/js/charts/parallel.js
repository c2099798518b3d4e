// Several params and a value at once: an axis for each, and a line for each row through all of them.

import { h, svg } from "../lib/dom.js";
import { brief } from "../lib/format.js";
import { box, colorOf, figure, tip, tipLine, toX, toY } from "./frame.js";
import { spread } from "./scale.js";

/**
 * @param {import("./scale.js").Dimension[]} dimensions the value comes last
 * @param {import("./frame.js").Mark[]} marks
 */
export function parallel(dimensions, marks) {
  const columns = dimensions.map((dimension, i) => ({
    ...dimension,
    ...spread(dimension),
    x: toX(0.03 + (0.88 * i) / (dimensions.length - 1)),
  }));
  const result = dimensions.at(-1);

  const lines = marks.flatMap((mark) => {
    const points = columns.map(({ x, places }) => ({ x, y: toY(places[mark.id] ?? NaN) }));
    if (points.some(({ y }) => Number.isNaN(y))) return [];
    const d = points.map(({ x, y }, i) => {
      const before = points[i - 1];
      return before ? `C${(before.x + x) / 2} ${before.y} ${(before.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
    });
    return svg("path", {
      class: mark.best ? "curve best" : "curve",
      d: d.join(""),
      "data-row": mark.id,
      style: colorOf(mark.id),
      onpointerenter: (event) => tip(event, 0.1, tipLine(mark, brief(result?.texts[mark.id] ?? ""))),
      onpointerleave: (event) => tip(event),
    });
  });

  const rulers = columns.map(({ x, ticks, title }, i) => {
    // Lines pass on both sides of an inner axis, so its labels sit above them.
    const [side, lift] = [i === 0 ? -1 : 1, i > 0 && i < columns.length - 1 ? -7 : 4];
    const labels = ticks.map(({ at, label }) =>
      svg("text", { x: x + 7 * side, y: toY(at) + lift, "text-anchor": side > 0 ? "start" : "end" }, label),
    );
    const name = svg(
      "text",
      { class: "title", x, y: box.bottom + 24, "text-anchor": "middle" },
      brief(title, 72 / columns.length),
    );
    return svg(
      "g",
      { class: "axes" },
      svg("line", { class: "base", x1: x, x2: x, y1: box.top, y2: box.bottom }),
      labels,
      name,
    );
  });
  const caption = `What leads to ${result?.title}`;
  return figure("parallel", h("b", {}, caption), { "aria-label": caption }, lines, rulers);
}

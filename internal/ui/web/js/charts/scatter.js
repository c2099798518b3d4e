// A value against a param, with a dot for each row.

import { svg } from "../lib/dom.js";
import { brief } from "../lib/format.js";
import { axes, colorOf, figure, tip, tipLine, toX, toY } from "./frame.js";
import { spread } from "./scale.js";

/** @typedef {import("./scale.js").Dimension} Dimension */

/**
 * @param {import("../lib/dom.js").Child} caption
 * @param {Dimension} x
 * @param {Dimension} y
 * @param {import("./frame.js").Mark[]} marks
 * @param {string[]} families is equal for rows that differ in no param but x
 */
export function scatter(caption, x, y, marks, families) {
  const [across, up] = [spread(x), spread(y)];
  const points = marks
    .map((mark) => ({ mark, share: across.places[mark.id] ?? NaN, height: up.places[mark.id] ?? NaN }))
    .filter(({ share, height }) => Number.isFinite(share + height));

  const dots = points.map(({ mark, share, height }) => {
    const value = brief(y.texts[mark.id] ?? "");
    const show = (/** @type {Event} */ event) => tip(event, share, tipLine(mark, value));
    const hide = (/** @type {Event} */ event) => tip(event);
    const centre = { cx: toX(share), cy: toY(height) };
    const props = {
      href: mark.href,
      "data-row": mark.id,
      style: colorOf(mark.id),
      "aria-label": `${mark.label}: ${y.title} ${value}`,
    };
    return svg(
      "a",
      { ...props, onpointerenter: show, onfocus: show, onpointerleave: hide, onblur: hide },
      mark.best && svg("circle", { class: "halo", r: 11, ...centre }),
      svg("circle", { class: "dot", r: marks.length > 50 ? 4 : 6, ...centre }),
    );
  });

  // A line between dots misleads unless only x changes along it, and changes each time.
  const trends = [...new Set(families)].map((family) => {
    const own = points.filter(({ mark }) => families[mark.id] === family).sort((a, b) => a.share - b.share);
    const joined = x.numeric && x.chosen && new Set(own.map(({ share }) => share)).size === own.length;
    const path = own.map(({ share, height }) => `${toX(share)},${toY(height)}`);
    return joined && svg("polyline", { class: "trend", points: path.join(" ") });
  });
  return figure(
    "scatter",
    caption,
    { "aria-label": `${y.title} against ${x.title}` },
    axes(across.ticks, up.ticks, x.title),
    trends,
    dots,
  );
}

// What all plots share: their size, their axes, and a colour for each row.

import { h, svg } from "../lib/dom.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("./scale.js").Tick} Tick */
/** @typedef {{id: number, label: string, href?: string, best?: boolean}} Mark */

export const box = { width: 540, height: 280, left: 56, right: 524, top: 14, bottom: 236 };

/** @param {number} share from 0 to 1 */
export const toX = (share) => Math.round(10 * (box.left + share * (box.right - box.left))) / 10;

/** @param {number} share from 0 to 1 */
export const toY = (share) => Math.round(10 * (box.bottom - share * (box.bottom - box.top))) / 10;

/** @param {number} row */
export const colorOf = (row) => `--color:var(--series-${row % 10})`;

/**
 * @param {Tick[]} across
 * @param {Tick[]} up
 * @param {string} title of the horizontal axis
 */
export function axes(across, up, title) {
  return svg(
    "g",
    { class: "axes" },
    up.map(({ at, label }) => [
      svg("line", { x1: box.left, x2: box.right, y1: toY(at), y2: toY(at) }),
      svg("text", { x: box.left - 8, y: toY(at) + 4, "text-anchor": "end" }, label),
    ]),
    across.map(({ at, label }) => [
      svg("line", { class: "base", x1: toX(at), x2: toX(at), y1: box.bottom, y2: box.bottom + 4 }),
      svg("text", { x: toX(at), y: box.bottom + 18, "text-anchor": "middle" }, label),
    ]),
    svg("line", { class: "base", x1: box.left, x2: box.right, y1: box.bottom, y2: box.bottom }),
    svg("text", { class: "title", x: toX(0.5), y: box.height - 6, "text-anchor": "middle" }, title),
  );
}

/**
 * @param {string} kind
 * @param {Child} caption
 * @param {import("../lib/dom.js").Props} props of the drawing
 * @param {Child[]} content
 */
export function figure(kind, caption, props, ...content) {
  const drawing = svg("svg", { viewBox: `0 0 ${box.width} ${box.height}`, role: "group", ...props }, ...content);
  return h(
    "figure",
    { class: `plot ${kind}` },
    h("figcaption", {}, caption),
    drawing,
    h("div", { class: "tip", hidden: true }),
  );
}

/**
 * Shows a note beside a point of the plot that an event is in, or with no content hides it.
 * @param {Event} event
 * @param {number} [share] how far across the point is
 * @param {Child[]} content
 */
export function tip(event, share = 0, ...content) {
  const note = /** @type {Element} */ (event.currentTarget).closest("figure")?.querySelector(".tip");
  if (!(note instanceof HTMLElement)) return;
  const at = (100 * toX(share)) / box.width;
  note.hidden = !content.length;
  note.style.cssText = at < 50 ? `left:${at + 4}%` : `right:${104 - at}%`;
  note.replaceChildren(h("div", {}, ...content));
}

/**
 * One line of a tip.
 * @param {Mark} mark
 * @param {string} value
 */
export const tipLine = (mark, value) =>
  h("div", { style: colorOf(mark.id) }, h("i", { class: "swatch" }), h("span", {}, mark.label), h("b", {}, value));

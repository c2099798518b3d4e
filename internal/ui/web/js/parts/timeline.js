// A run along time, with each step's waiting, transfer and work apart.

import { h } from "../lib/dom.js";
import { duration, pairs } from "../lib/format.js";
import { stepLink } from "./graph.js";
import { phaseIcon } from "./icons.js";
import { empty } from "./notices.js";

const kinds = { waiting: "Waiting", transfer: "Transfer", work: "Work", lost: "Earlier attempt" };

/** Steps between ticks, in milliseconds, that read well as times. */
const tickSteps = [
  ...[1, 10, 100, 1000].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
  ...[10, 20, 30, 60, 120, 300, 600, 1200, 1800].map((seconds) => seconds * 1000),
  ...[1, 2, 4, 6, 12, 24, 48, 120, 240].map((hours) => hours * 3600000),
];

/** @param {number} total */
function ticks(total) {
  const step = tickSteps.find((size) => total / size <= 8) ?? total / 4;
  return Array.from({ length: Math.floor((total * 0.97) / step) + 1 }, (_, i) => i * step);
}

/**
 * @param {Run} run
 * @param {string | undefined} chosen
 */
export function timeline(run, chosen) {
  const spans = run.timeline.flatMap((lane) => lane.spans);
  if (!spans.length) return empty("Nothing has run", "The timeline starts with the first step.");
  const now = run.end ?? Date.now();
  const length = (/** @type {Span} */ span) => Math.max(0, (span.end ?? now) - span.start);
  const sum = (/** @type {Span[]} */ some) => some.reduce((all, span) => all + length(span), 0);
  const start = spans.reduce((least, span) => Math.min(least, span.start), run.start ?? now);
  const total = spans.reduce((most, span) => Math.max(most, span.start + length(span) - start), 1);
  const share = (/** @type {number} */ ms) => `${((100 * ms) / total).toFixed(3)}%`;

  /** @param {Lane} lane */
  function row(lane) {
    const instance = run.steps
      .find((step) => step.name === lane.step)
      ?.instances.find(({ index }) => index === lane.index);
    const describe = (/** @type {Span} */ span) => `${span.label}: ${duration(length(span))}`;
    const bar = (/** @type {Span} */ span) =>
      h("i", {
        class: `span ${span.kind}`,
        title: describe(span),
        style: `left:${share(span.start - start)};width:${share(length(span))}`,
      });
    return h(
      "a",
      { class: `lane ${lane.phase}`, href: stepLink(lane.step, lane.index), "aria-current": lane.step === chosen },
      h(
        "span",
        { class: "line" },
        phaseIcon(lane),
        h("b", {}, lane.step),
        h("span", { class: "dim" }, pairs(instance?.axes)),
      ),
      h(
        "span",
        { class: "track", role: "img", "aria-label": lane.spans.map(describe).join(", ") },
        lane.spans.map(bar),
      ),
      h("span", { class: "number dim" }, duration(sum(lane.spans))),
    );
  }

  const legend = Object.entries(kinds).map(([kind, title]) => {
    const some = spans.filter((span) => span.kind === kind);
    return (
      (kind !== "lost" || some.length > 0) &&
      h("span", {}, h("i", { class: `span ${kind}` }), title, h("b", {}, duration(sum(some))))
    );
  });
  const marks = ticks(total).map((ms) =>
    h("span", { style: `left:${share(ms)}` }, ms ? duration(ms).replace(/\.0(?=s)| 0[smh]$/, "") : "0"),
  );
  return h(
    "div",
    { class: "timeline" },
    h("div", { class: "lane axis", "aria-hidden": true }, h("span"), h("span", { class: "track" }, marks), h("span")),
    h("div", { class: "lanes" }, run.timeline.map(row)),
    h("div", { class: "legend" }, legend),
  );
}

// A run along time, with each step's waiting, transfer and work apart.

import { h } from "../lib/dom.js";
import { duration, pairs } from "../lib/format.js";
import { stepLink } from "./graph.js";
import { phaseIcon } from "./icons.js";
import { empty } from "./notices.js";
import { timeAxis } from "./time-axis.js";

const kinds = { waiting: "Waiting", transfer: "Transfer", work: "Work", lost: "Earlier attempt" };

/** @typedef {Required<Span>} Closed */

/** @param {number} share */
const percent = (share) => `${(100 * share).toFixed(3)}%`;

/** @param {Closed[]} spans */
const timeIn = (spans) => duration(spans.reduce((sum, { start, end }) => sum + end - start, 0));

/** @param {Closed} span */
const describe = (span) => `${span.label}: ${timeIn([span])}`;

/** @param {Closed[]} spans */
function legend(spans) {
  const items = Object.entries(kinds).map(([kind, title]) => {
    const some = spans.filter((span) => span.kind === kind);
    if (kind === "lost" && !some.length) return null;
    return h("span", {}, h("i", { class: `span ${kind}` }), title, h("b", {}, timeIn(some)));
  });
  return h("div", { class: "legend" }, items);
}

/**
 * @param {Run} run
 * @param {string | undefined} chosen
 */
export function timeline(run, chosen) {
  const now = run.end ?? Date.now();
  const close = (/** @type {Span} */ span) => ({ ...span, end: Math.max(span.start, span.end ?? now) });
  const lanes = run.timeline.map((lane) => ({ ...lane, spans: lane.spans.map(close) }));
  const spans = lanes.flatMap((lane) => lane.spans);
  if (!spans.length) return empty("Nothing has run", "The timeline starts with the first step.");
  const whole = { start: run.start ?? now, end: spans.reduce((last, span) => Math.max(last, span.end), 0) };
  const { place, ticks, folds } = timeAxis(
    whole,
    spans.filter((span) => span.kind !== "waiting"),
  );

  /** @param {import("./time-axis.js").Stretch} stretch */
  const over = ({ start, end }) => `left:${percent(place(start))};width:${percent(place(end) - place(start))}`;

  const rows = lanes.map((lane) => {
    const instance = run.steps
      .find((step) => step.name === lane.step)
      ?.instances.find(({ index }) => index === lane.index);
    const bars = lane.spans.map((span) =>
      h("i", { class: `span ${span.kind}`, title: describe(span), style: over(span) }),
    );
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
      h("span", { class: "track", role: "img", "aria-label": lane.spans.map(describe).join(", ") }, bars),
      h("span", { class: "number dim" }, timeIn(lane.spans)),
    );
  });

  const marks = [
    ticks.map(({ at, label }) => h("span", { style: `left:${percent(at)}` }, label)),
    folds.map((fold) =>
      h("span", { class: "fold", style: over(fold), title: "Not to scale" }, `⋯ ${duration(fold.end - fold.start)} ⋯`),
    ),
  ];
  return h(
    "div",
    { class: "timeline" },
    h("div", { class: "lane axis", "aria-hidden": true }, h("span"), h("span", { class: "track" }, marks), h("span")),
    h("div", { class: "lanes" }, rows),
    legend(spans),
  );
}

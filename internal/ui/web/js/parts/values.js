// The values that a step wrote, and a curve for each that it wrote many times.

import { curves } from "../charts/curves.js";
import { get } from "../lib/api.js";
import { h, render } from "../lib/dom.js";
import { brief, ended } from "../lib/format.js";
import { Latest } from "../lib/tasks.js";
import { empty, loading, problem } from "./notices.js";

/** @param {[string, string]} value */
function tile([name, text]) {
  const long = brief(text, 20).endsWith("…") || text.includes("\n");
  const shown = long ? h("pre", { tabindex: 0 }, text) : h("b", { title: text }, brief(text));
  return h("div", { class: long ? "tile wide" : "tile", "data-value": name }, h("dt", {}, name), h("dd", {}, shown));
}

/**
 * @param {import("../lib/api.js").Params} target
 * @param {() => Instance} current
 * @param {AbortSignal} signal
 * @returns {View}
 */
export function valuesView(target, current, signal) {
  const element = h("div");
  /** @type {Latest<Values>} */
  const stored = new Latest(signal, () => get("values", target, signal), draw);

  function draw() {
    const instance = current();
    const values = Object.entries({ ...instance.axes, ...instance.values, ...stored.value?.values });
    const plots = Object.entries(stored.value?.series ?? {}).map(([name, points]) =>
      curves(name, [{ id: 0, label: name, points }]),
    );
    const succeeded = instance.phase === "Succeeded";
    if (values.length) {
      const incomplete =
        succeeded &&
        stored.error &&
        h("div", { class: "card-foot message" }, `These are from the run's status alone: ${stored.error.message}`);
      render(
        element,
        h("dl", { class: "tiles" }, values.map(tile)),
        plots.length > 0 && h("div", { class: "plots" }, plots),
        incomplete,
      );
    } else if (!ended(instance)) render(element, empty("No values yet", "They appear when the step has finished."));
    else if (succeeded && !stored.value) render(element, stored.error ? problem(stored.error) : loading());
    else
      render(
        element,
        empty("No values", "A step records one with ", h("code", {}, 'echo accuracy=0.97 >> "$ROI_VALUES"'), "."),
      );
  }

  function update() {
    if (ended(current())) stored.want("");
    draw();
  }
  return { element, update };
}

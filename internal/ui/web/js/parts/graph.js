// A run as a graph. A frame around steps shows that they share a pod, and a brace under them that they came from one file.

import { h, svg } from "../lib/dom.js";
import { ended, plural, shortener, took, words } from "../lib/format.js";
import { here } from "../lib/route.js";
import { layOut } from "./graph-layout.js";
import { look, phaseIcon } from "./icons.js";
import { empty } from "./notices.js";
import { meter } from "./run-table.js";

/** @typedef {import("./graph-layout.js").Cell} Cell */

const [width, height] = [184, 62];
const [columnWidth, rowHeight] = [width + 52, height + 56];
const [frame, caption] = [9, 19];

const left = (/** @type {Cell} */ cell) => frame + cell.column * columnWidth;
const top = (/** @type {Cell} */ cell) => frame + caption + cell.row * rowHeight;

/**
 * Links to a step, without what was chosen within another.
 * @param {string} step
 * @param {number} [index]
 */
export const stepLink = (step, index) =>
  here({
    step,
    index,
    tab: index === undefined ? "" : "log",
    attempt: "",
    rank: "",
    file: "",
    sort: "",
    only: "",
    all: "",
    x: "",
    y: "",
    logx: "",
    axis: "",
    curve: "",
  });

/** @param {Sweep} sweep */
const done = ({ succeeded, stopped, failed }) => succeeded + stopped + failed;

/** @param {Step} step */
function subtitle(step) {
  const { sweep, values = {} } = step;
  if (sweep && step.phase === "Running") return `${done(sweep)} of ${sweep.total} done`;
  if (step.reason && step.reason !== "StepFailed") return words(step.reason);
  if (step.phase === "Failed" && step.exitCode) return `exit code ${step.exitCode}`;
  const name = sweep ? sweep.goal : Object.keys(values).sort()[0];
  const text = name && values[name];
  if (text) return [h("span", {}, name), " ", h("span", { class: "value" }, shortener([text])(text))];
  return step.phase.toLowerCase();
}

/** @param {Step} step */
function sweepMeter({ sweep, instances }) {
  if (!sweep?.total) return null;
  const running = instances.filter((instance) => !ended(instance)).length;
  const rest = Math.max(0, sweep.total - done(sweep) - running);
  return meter({
    Succeeded: sweep.succeeded,
    Stopped: sweep.stopped,
    Failed: sweep.failed,
    Running: running,
    Pending: rest,
  });
}

/**
 * @param {Cell} cell
 * @param {string | undefined} chosen
 */
function node(cell, chosen) {
  const { step } = cell;
  const below = subtitle(step);
  const hasValue = Array.isArray(below);
  // A long name gets its line to itself, and so does a value.
  const [short, time] = [step.name.length <= 11, h("span", { class: "dim" }, took(step))];
  const props = {
    class: `node ${look(step)}${step.sweep ? " sweep" : ""}`,
    href: stepLink(step.name),
    title: [step.name, step.message].filter(Boolean).join(": "),
    style: `left:${left(cell)}px;top:${top(cell)}px;width:${width}px;height:${height}px`,
    "aria-current": step.name === chosen,
    "data-step": step.name,
  };
  return h(
    "a",
    props,
    h("span", { class: "line" }, phaseIcon(step), h("b", {}, step.name), short && time),
    h("span", { class: "line" }, h("span", { class: "subtitle" }, below), !short && !hasValue && time),
    sweepMeter(step),
  );
}

/**
 * @param {Cell[]} segment
 * @param {boolean} local
 */
function pod(segment, local) {
  const [first, last] = /** @type {[Cell, Cell]} */ ([segment[0], segment.at(-1)]);
  const { sweep, node: nodeName, reusedFrom } = first.step;
  let what = local ? `segment ${first.step.segment}` : "1 pod";
  if (segment.length > 1) what += local ? ", one pod on a cluster" : `, shared by ${segment.length} steps`;
  if (sweep) what = sweep.total ? plural(sweep.total, local ? "combination" : "pod") : "sweep";
  if (!local && segment.every(({ step }) => ended(step) && (reusedFrom || !step.instances.length))) what = "no pod";
  const text = [first.step.finally && "finally", what, !local && !sweep && nodeName].filter(Boolean).join(" · ");
  const size = `width:${left(last) - left(first) + width + 2 * frame}px;height:${height + caption + 2 * frame}px`;
  const style = `left:${left(first) - frame}px;top:${top(first) - frame - caption}px;${size}`;
  return h(
    "div",
    { class: "pod", style, title: text, "data-steps": segment.map((cell) => cell.step.name).join(" ") },
    text,
  );
}

/** @param {Cell[]} segment */
function braces(segment) {
  return segment.flatMap((first, i) => {
    const { call, file } = first.step;
    if (!call || segment[i - 1]?.step.call === call) return [];
    const end = segment.findIndex((cell, j) => j > i && cell.step.call !== call);
    const last = /** @type {Cell} */ (segment.at(end < 0 ? -1 : end - 1));
    const style = `left:${left(first)}px;top:${top(first) + height + frame + 2}px;width:${left(last) - left(first) + width}px`;
    const text = `${call} uses ${file}`;
    return [h("div", { class: "brace", style, title: text, "data-call": call }, h("span", {}, text))];
  });
}

/**
 * @param {Cell} from
 * @param {Cell} to
 */
function edge(from, to) {
  const [x0, y0, x1, y1] = [left(from) + width, top(from) + height / 2, left(to) - 1, top(to) + height / 2];
  const [bend, straight] = [left(to) - (columnWidth - width) + 4, x1 - 8];
  const middle = (bend + straight) / 2;
  const line = `M${x0} ${y0}H${bend}C${middle} ${y0} ${middle} ${y1} ${straight} ${y1}H${x1}`;
  const dashed = to.step.finally && !from.step.finally;
  return svg(
    "g",
    {},
    svg("path", { class: dashed && "dashed", d: line }),
    svg("path", { d: `M${x1 - 5} ${y1 - 4}l5 4-5 4` }),
  );
}

/**
 * @param {Run} run
 * @param {string | undefined} chosen
 */
export function graph(run, chosen) {
  if (!run.steps.length) return empty("No steps to show", run.message ?? "The run has not been planned yet.");
  const segments = layOut(run.steps);
  const cells = segments.flat();
  const size = {
    width: Math.max(...cells.map(left)) + width + frame,
    height: Math.max(...cells.map(top)) + height + frame + (run.steps.some((step) => step.call) ? caption : 0),
  };
  const canvas = h(
    "div",
    { class: "canvas", style: `width:${size.width}px;height:${size.height}px` },
    segments.map((segment) => pod(segment, run.key.startsWith("local/"))),
    segments.flatMap(braces),
    svg(
      "svg",
      { class: "edges", "aria-hidden": true, ...size },
      cells.flatMap((cell) => cell.parents.map((parent) => edge(parent, cell))),
    ),
    cells.map((cell) => node(cell, chosen)),
  );
  return h("div", { class: "graph" }, canvas);
}

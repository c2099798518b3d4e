// One step of a run: its log, outputs, values and script, and for a sweep its combinations.

import { h, render } from "../lib/dom.js";
import { ended, pairs, plural, took, words } from "../lib/format.js";
import { param, runLink } from "../lib/route.js";
import { slot, versionOf } from "../lib/tasks.js";
import { comparison } from "../parts/comparison.js";
import { choice, tabs } from "../parts/controls.js";
import { fileBrowser } from "../parts/files.js";
import { stepLink } from "../parts/graph.js";
import { phasePill } from "../parts/icons.js";
import { lineage } from "../parts/lineage.js";
import { logView } from "../parts/log.js";
import { empty } from "../parts/notices.js";
import { outcomeTitle } from "../parts/outcomes.js";
import { numbered } from "../parts/preview.js";
import { allowedFailures, trialLine } from "../parts/trial.js";
import { valuesView } from "../parts/values.js";

/**
 * The combination that the URL names, or else the one that tells most.
 * @param {Step} step
 */
function chosenInstance({ instances, sweep, phase: ofStep }) {
  return (
    instances.find(({ index }) => String(index) === param("index")) ??
    instances.find(({ phase }) => phase === "Failed" && ofStep === "Failed") ??
    instances.find(({ index }) => index === sweep?.best) ??
    instances.find(({ phase }) => phase === "Succeeded" && ofStep === "Succeeded") ??
    instances[0]
  );
}

/**
 * What a group did in the attempt that the URL names, or else in its latest.
 * @param {Group} group
 */
const chosenAttempt = ({ attempts }) => attempts[Number(param("attempt")) - 1] ?? attempts.at(-1) ?? {};

/**
 * The rank that the URL names, or else the one that failed first.
 * @param {Instance | undefined} instance
 */
function chosenRank(instance) {
  if (!instance?.group) return param("rank");
  const failed = instance.phase === "Failed" ? chosenAttempt(instance.group).failedRank : undefined;
  return param("rank") || String(failed ?? 0);
}

/**
 * @param {Group} group
 * @returns {[string, string][]}
 */
function rankTitles(group) {
  const { nodes, failedRank } = chosenAttempt(group);
  return Array.from({ length: group.ranks }, (_, rank) => [
    String(rank),
    `${rank}${nodes?.[rank] ? ` on ${nodes[rank]}` : ""}${rank === failedRank ? " (ended first)" : ""}`,
  ]);
}

/**
 * @param {Step} step
 * @param {Instance | undefined} instance
 * @param {string} tab
 */
function pickers(step, instance, tab) {
  if (!instance || tab === "sweep" || tab === "script") return null;
  /** @type {[string, string][]} */
  const combinations = step.instances.map((one) => {
    const { index, axes, phase } = one;
    const state = ended(one) ? outcomeTitle(one) : phase.toLowerCase();
    const mark = index === step.sweep?.best ? " (best)" : phase === "Succeeded" ? "" : ` (${state})`;
    return [String(index), `#${index}${mark} ${pairs(axes)}`];
  });
  /** @type {[string, string][]} */
  const attempts = instance.attempts.map((outcome, i) => {
    const memory = instance.memory?.[i] ? `, with ${instance.memory[i]}` : "";
    return [String(i + 1), `${i + 1}: ${words(outcome) || "running"}${memory}`];
  });
  const { group } = instance;
  return [
    step.sweep && choice("Combination", "index", combinations, String(instance.index), { attempt: "", rank: "" }),
    tab === "log" &&
      attempts.length > 1 &&
      choice("Attempt", "attempt", attempts, param("attempt") || String(attempts.length)),
    tab === "log" && group && group.ranks > 1 && choice("Rank", "rank", rankTitles(group), chosenRank(instance)),
  ];
}

/**
 * @param {Run} run
 * @param {Step} step
 */
function facts(run, step) {
  const attempts = step.instances[0]?.attempts.length ?? 0;
  const { group, memory } = (step.sweep ? undefined : step.instances[0]) ?? {};
  const earlier =
    step.reusedFrom &&
    runLink(
      run.key.replace(/[^/]*$/, () => step.reusedFrom ?? ""),
      { step: step.name },
    );
  return h(
    "div",
    { class: "facts" },
    took(step) && h("span", {}, took(step)),
    !step.sweep && attempts > 1 && h("span", {}, `${attempts} attempts`),
    group && h("span", {}, plural(group.ranks, "rank")),
    memory && h("span", {}, `memory limit ${memory.at(-1)}`),
    step.node && h("span", {}, `on ${step.node}`),
    step.usage?.map((fact) => h("span", {}, fact)),
    step.file && h("span", {}, "from ", h("code", {}, step.file)),
    step.when && h("span", {}, "when ", h("code", {}, step.when)),
    earlier
      ? h("span", {}, "reused from ", h("a", { href: earlier }, step.reusedFrom))
      : step.message && h("span", { class: "message" }, step.message),
  );
}

/**
 * @param {HTMLElement} element
 * @returns {View}
 */
const fixed = (element) => ({ element, update() {} });

/**
 * @param {() => Run} currentRun
 * @param {() => Step} current
 * @param {import("../parts/trial.js").Retry} retry
 * @param {AbortSignal} signal
 * @returns {View}
 */
export function stepPanel(currentRun, current, retry, signal) {
  const [head, body] = [h("div"), h("div")];
  const show = slot(body, signal);
  const madeFrom = lineage(currentRun, current, signal);

  /**
   * @param {string} tab
   * @param {Instance | undefined} instance
   * @param {AbortSignal} own
   * @returns {View}
   */
  function make(tab, instance, own) {
    const step = current();
    const target = { run: currentRun().key, step: step.name, index: instance?.index };
    if (tab === "script")
      return fixed(step.script ? numbered(step.script) : empty("No script", "This is a task of a version 0.1 file."));
    if (!instance) {
      const over = step.phase === "Skipped" || step.phase === "Failed" || step.phase === "Cancelled";
      return fixed(empty(over ? "This step did not run" : "This step has not started", step.message ?? ""));
    }
    if (tab === "sweep") {
      const version = () => versionOf([current(), ...current().instances]) + current().sweep?.best;
      return comparison({ run: target.run, step: step.name }, version, (row) => stepLink(step.name, row.index), own);
    }
    if (tab === "outputs") return fileBrowser(target, "file", own);
    const now = () => chosenInstance(current()) ?? instance;
    if (tab === "values") return valuesView(target, now, step.sweep?.goal, own);
    return logView({ ...target, attempt: param("attempt"), rank: chosenRank(instance) }, current, now, own);
  }

  function update() {
    const step = current();
    const titles = [...(step.sweep ? ["Sweep"] : []), "Log", "Outputs", "Values", "Script"];
    const fallback = step.sweep && step.phase !== "Failed" ? "sweep" : "log";
    const tab = titles.some((title) => title.toLowerCase() === param("tab")) ? param("tab") : fallback;
    const instance = chosenInstance(step);
    render(
      head,
      h("div", { class: "heading step-heading" }, h("h2", {}, step.name), phasePill(step), facts(currentRun(), step)),
      h(
        "div",
        { class: "card-head" },
        tabs("Views of the step", "tab", titles, tab, tab === "sweep" ? {} : { index: instance?.index }),
        h("div", { class: "actions" }, pickers(step, instance, tab)),
      ),
      tab === "sweep"
        ? h("div", { class: "notice" }, allowedFailures(currentRun(), step, retry))
        : step.sweep && instance && tab !== "script" && trialLine(currentRun(), step, instance, retry),
    );
    madeFrom.update();
    /** @type {Record<string, unknown[]>} what each tab starts anew for */
    const depends = {
      log: [instance?.index, param("attempt"), instance?.attempts.length, chosenRank(instance)],
      outputs: [instance?.index, instance?.phase],
      values: [instance?.index],
    };
    show([tab, instance ? "started" : step.phase + step.message, depends[tab]].join(), (own) =>
      make(tab, instance, own),
    );
  }
  return { element: h("section", { class: "card", id: "step" }, head, body, madeFrom.element), update };
}

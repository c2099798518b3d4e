// The top of a run's page: what it is, why it waits or failed, and what can be done about it.

import { post } from "../lib/api.js";
import { h, render } from "../lib/dom.js";
import { ended, took } from "../lib/format.js";
import { link, runLink } from "../lib/route.js";
import { chips, confirmed } from "./controls.js";
import { phasePill } from "./icons.js";
import { banner, problem } from "./notices.js";
import { place, started } from "./run-table.js";

/** @type {Record<string, [string, string, string]>} */
const questions = {
  cancel: [
    "Cancel this run?",
    "Its running steps are terminated, and then those of finally run. This cannot be undone.",
    "Cancel run",
  ],
  retry: [
    "Retry this run?",
    "A new run starts from the workflow file and the code as they are now. It keeps the steps that finished and have not changed.",
    "Retry",
  ],
};

/** @param {Run} run */
function facts(run) {
  const earlier = run.reuse && run.key.replace(/[^/]*$/, () => run.reuse ?? "");
  const siblings = link("/", { q: `roiergasias.io/pipeline=${run.pipeline}` });
  return h(
    "div",
    { class: "facts" },
    place(run),
    h("span", {}, "started ", started(run)),
    took(run) && h("span", {}, ended(run) ? "took " : "running for ", took(run)),
    run.pipeline && h("a", { href: siblings }, `all runs of ${run.pipeline}`),
    earlier && h("span", {}, "reuses ", h("a", { href: runLink(earlier) }, run.reuse)),
    chips(run.params, 12),
  );
}

/** @param {Run} run */
function warnings(run) {
  const items = run.steps.flatMap((step) =>
    (step.warnings ?? []).map((text) => h("li", {}, h("b", {}, `Warning, step ${step.name}: `), text)),
  );
  return items.length > 0 && banner("warn", h("ul", { id: "warnings", tabindex: 0 }, items));
}

/**
 * @param {() => Run} current
 * @returns {View}
 */
export function runHeader(current) {
  const element = h("header", { class: "run-header" });
  let busy = false;
  /** @type {unknown} */
  let failure;

  /**
   * @param {string} action
   * @param {string} [step]
   */
  async function act(action, step) {
    const question = questions[action];
    if (busy || (question && !(await confirmed(...question)))) return;
    [busy, failure] = [true, undefined];
    update();
    try {
      const answer = await post(action, { run: current().key, uid: current().uid, step });
      if (answer.key) location.assign(runLink(answer.key));
    } catch (error) {
      failure = error;
    }
    busy = false;
    update();
  }

  /**
   * @param {string} action
   * @param {string} title
   * @param {{class?: string | false, step?: string}} [more]
   */
  const button = (action, title, more = {}) =>
    h(
      "button",
      { class: more.class, "data-action": action, "aria-disabled": busy, onclick: () => act(action, more.step) },
      title,
    );

  /** @param {Run} run */
  function actions(run) {
    if (ended(run)) return run.canRetry && button("retry", "Retry", { class: run.phase !== "Succeeded" && "primary" });
    if (run.cancel) return h("span", { class: "dim" }, "Cancelling…");
    return [
      run.suspend ? button("resume", "Resume") : button("suspend", "Suspend"),
      button("cancel", "Cancel", { class: "danger" }),
    ];
  }

  /** @param {Step} step */
  const approval = (step) =>
    banner(
      "warn",
      h("span", {}, "Step ", h("b", {}, step.name), " waits for your approval."),
      button("approve", `Approve ${step.name}`, { class: "primary", step: step.name }),
    );

  function update() {
    const run = current();
    const waiting = run.steps.filter((step) => step.awaitsApproval);
    const explained =
      run.phase !== "Succeeded" && run.reason !== "AwaitingApproval" && (run.phase !== "Running" || run.reason);
    render(
      element,
      h(
        "div",
        { class: "heading" },
        h("h1", {}, run.name),
        h("span", { id: "phase", role: "status" }, phasePill(run)),
        h("div", { class: "actions" }, actions(run)),
      ),
      facts(run),
      waiting.map(approval),
      explained &&
        run.message &&
        banner(run.phase === "Failed" ? "bad" : "info", h("span", { class: "message" }, run.message)),
      warnings(run),
      failure !== undefined && problem(failure),
    );
  }
  return { element, update };
}

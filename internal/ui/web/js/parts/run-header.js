// The top of a run's page: what it is, why it waits or failed, and what can be done about it.

import { post } from "../lib/api.js";
import { h, render } from "../lib/dom.js";
import { ended, took } from "../lib/format.js";
import { link, runLink } from "../lib/route.js";
import { chips, confirmed, once } from "./controls.js";
import { phasePill } from "./icons.js";
import { banner, problem } from "./notices.js";
import { askToRetry } from "./retry.js";
import { place, started } from "./run-table.js";

const askToCancel = () =>
  confirmed(
    "Cancel this run?",
    "Its running steps are terminated, and then those of finally run. This cannot be undone.",
    "Cancel run",
  );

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
    run.commit && h("span", { id: "commit" }, "commit ", h("code", {}, run.commit), run.branch && ` on ${run.branch}`),
    run.pipeline && h("a", { href: siblings }, `all runs of ${run.pipeline}`),
    earlier && h("span", {}, "reuses ", h("a", { href: runLink(earlier) }, run.reuse)),
    chips(Object.entries(run.params ?? {}), 12),
  );
}

/** @param {Run} run */
function warnings(run) {
  const items = run.steps.flatMap((step) =>
    (step.warnings ?? []).map((text) => h("li", {}, h("b", {}, `Warning, step ${step.name}: `), text)),
  );
  items.push(...(run.warnings ?? []).map((text) => h("li", {}, h("b", {}, "Warning: "), text)));
  return items.length > 0 && banner("warn", h("ul", { id: "warnings", tabindex: 0 }, items));
}

/**
 * @param {() => Run} current
 * @returns {View & {retry: import("./trial.js").Retry}}
 */
export function runHeader(current) {
  const element = h("header", { class: "run-header" });
  let busy = false;
  /** @type {unknown} */
  let failure;

  /**
   * The steps that have waited for approval. Each keeps its banner, so that no other button moves into its place.
   * @type {Set<string>}
   */
  const gated = new Set();

  /**
   * @param {string} action
   * @param {import("../lib/api.js").Params} [params]
   */
  async function act(action, params) {
    [busy, failure] = [true, undefined];
    update();
    try {
      const answer = await post(action, { run: current().key, uid: current().uid, ...params });
      if (answer.key) location.assign(runLink(answer.key));
    } catch (error) {
      failure = error;
    }
    busy = false;
    update();
  }

  const cancel = async () => (await askToCancel()) && act("cancel");

  /** @param {string[]} [combinations] */
  async function retry(combinations = []) {
    const from = await askToRetry(current().key, combinations);
    if (from) act("retry", { from });
  }

  /**
   * @param {string} action
   * @param {string} title
   * @param {string | false} [classes]
   * @param {() => unknown} [press]
   */
  const button = (action, title, classes, press = () => act(action)) =>
    h(
      "button",
      { class: classes, "data-action": action, "aria-disabled": busy, onclick: once(() => busy || press()) },
      title,
    );

  /** @param {Run} run */
  function actions(run) {
    if (ended(run)) return run.canRetry && button("retry", "Retry", run.phase !== "Succeeded" && "primary", retry);
    return (
      !run.cancel && [
        run.suspend ? button("resume", "Resume") : button("suspend", "Suspend"),
        button("cancel", "Cancel", "danger", cancel),
      ]
    );
  }

  /** @param {string} name */
  function approval(name) {
    const waits = current().steps.some((step) => step.name === name && step.awaitsApproval);
    return banner(
      waits ? "warn" : "info",
      h("span", {}, "Step ", h("b", {}, name), waits ? " waits for your approval." : " no longer waits for approval."),
      waits
        ? button("approve", `Approve ${name}`, "primary", () => act("approve", { step: name }))
        : h("button", { class: "spent", "aria-hidden": true, disabled: true }, `Approve ${name}`),
    );
  }

  function update() {
    const run = current();
    for (const step of run.steps) if (step.awaitsApproval) gated.add(step.name);
    if (ended(run)) gated.clear();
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
      h("div", {}, [...gated].map(approval)),
      run.suspend && !ended(run) && run.notHeld && banner("info", h("span", { id: "not-held" }, run.notHeld)),
      explained &&
        run.message &&
        banner(run.phase === "Failed" ? "bad" : "info", h("span", { class: "message" }, run.message)),
      warnings(run),
      failure !== undefined && problem(failure),
    );
  }
  return { element, update, retry };
}

// One run, live: its header, its graph, timeline or code, and the chosen step.

import { ApiError, watch } from "../lib/api.js";
import { h, render } from "../lib/dom.js";
import { ended } from "../lib/format.js";
import { param } from "../lib/route.js";
import { every, sleep, slot, whileVisible } from "../lib/tasks.js";
import { tabs } from "../parts/controls.js";
import { fileBrowser } from "../parts/files.js";
import { graph } from "../parts/graph.js";
import { empty, loading, problem, setTrail } from "../parts/notices.js";
import { runHeader } from "../parts/run-header.js";
import { timeline } from "../parts/timeline.js";
import { stepPanel } from "./step.js";

/**
 * The step that a visitor most likely came for.
 * @param {Run} run
 */
function mostTelling(run) {
  const { steps } = run;
  return (
    steps.find((step) => step.phase === "Failed") ??
    steps.find((step) => step.phase === "Running") ??
    steps.find((step) => step.sweep) ??
    steps.findLast((step) => step.phase === "Succeeded" && !step.finally) ??
    steps[0]
  );
}

/**
 * Scrolls a large graph or timeline, but not the page, until the chosen step shows.
 * @param {HTMLElement} overview
 */
function reveal(overview) {
  const [x, y] = [scrollX, scrollY];
  overview.querySelector(":is(.node, .lane)[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  scrollTo(x, y);
}

/**
 * A view that is drawn whole each time.
 * @param {() => Node} draw
 * @returns {View}
 */
function drawn(draw) {
  const element = h("div");
  return { element, update: () => render(element, draw()) };
}

/**
 * @param {string} key
 * @param {AbortSignal} signal
 * @returns {View}
 */
export function runPage(key, signal) {
  setTrail(key.split("/").pop());
  /** @type {Run} */
  let run;
  /** @type {unknown} */
  let failure;
  let [defaultStep, revealed] = ["", ""];
  const current = () => run;
  const chosen = () => run.steps.find((step) => step.name === (param("step") || defaultStep));

  const header = runHeader(current);
  const [notice, viewTabs, overview, detail] = [h("div"), h("div", { class: "card-head" }), h("div"), h("div")];
  const content = h(
    "div",
    { hidden: true },
    header.element,
    h("section", { class: "card" }, viewTabs, overview),
    detail,
  );
  const [showOverview, showDetail] = [slot(overview, signal), slot(detail, signal)];

  function update() {
    render(notice, failure ? problem(failure) : !run && loading());
    if (!run) return;
    content.hidden = false;
    defaultStep ||= mostTelling(run)?.name ?? "";
    header.update();

    const view = param("view") || "graph";
    render(viewTabs, tabs("Views of the run", "view", ["Graph", "Timeline", "Code"], view));
    showOverview(view, (own) => {
      if (view === "code") return fileBrowser({ run: key }, "source", own);
      return drawn(() => (view === "timeline" ? timeline : graph)(run, chosen()?.name));
    });
    if (revealed !== `${view} ${chosen()?.name}`) reveal(overview);
    revealed = `${view} ${chosen()?.name}`;

    const step = view === "code" ? undefined : chosen();
    const unknown = !step && view !== "code" && param("step");
    showDetail(step?.name ?? "", (own) => {
      if (step) return stepPanel(current, () => chosen() ?? step, own);
      return drawn(() => h("div"));
    });
    if (unknown && !failure)
      render(notice, empty("There is no such step", `The run has no step “${unknown}”. Choose one below.`));
  }

  /** @param {AbortSignal} own */
  async function follow(own) {
    while (!own.aborted) {
      try {
        for await (run of watch(key, own)) {
          failure = undefined;
          update();
        }
        if (run && ended(run)) return;
      } catch (error) {
        if (own.aborted) return;
        failure = error;
        update();
        if (error instanceof ApiError && error.kind === "missing") return;
      }
      await sleep(2000, own);
    }
  }

  whileVisible(signal, follow);
  every(1000, signal, () => run && !ended(run) && !failure && update());
  return { element: h("div", { class: "page" }, notice, content), update };
}

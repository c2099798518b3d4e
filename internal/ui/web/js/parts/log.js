// The end of a step's log, which follows it while it grows.

import { lastRewrite, paint } from "../lib/ansi.js";
import { apiURL, stream } from "../lib/api.js";
import { h, render } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { whileVisible } from "../lib/tasks.js";
import { icon } from "./icons.js";
import { banner, empty, problem } from "./notices.js";

/** More than this would make the page slow. The whole log can be downloaded. */
const [mostLines, longestLine] = [2000, 10000];

/** @param {string} text */
function line(text) {
  const shown = lastRewrite(text);
  const own = shown.startsWith("[roiergasias] ");
  return h("div", { class: own && "dim" }, paint(shown.slice(0, longestLine)), shown.length > longestLine && "…");
}

/** The lines on the page. Text is drawn once a frame, however fast it comes. */
class Lines {
  element = h("div", { class: "log", tabindex: 0, role: "log", "aria-label": "Log", "aria-live": "off", hidden: true });
  /** @type {string[]} */
  #whole = [];
  #partial = "";
  /** @type {Element | undefined} */
  #partialLine;

  /** @param {string} text */
  add(text) {
    const lines = (this.#partial + text).split("\n");
    this.#partial = lastRewrite(lines.pop() ?? "").slice(0, longestLine + 1);
    this.#whole = this.#whole.concat(lines).slice(-mostLines);
  }

  draw() {
    const { element } = this;
    const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 30;
    this.#partialLine?.remove();
    this.#partialLine = this.#partial ? line(this.#partial) : undefined;
    element.append(...this.#whole.map(line), ...(this.#partialLine ? [this.#partialLine] : []));
    this.#whole = [];
    for (let extra = element.childElementCount - mostLines; extra > 0; extra--) element.firstChild?.remove();
    element.hidden = !element.firstChild;
    if (atEnd) element.scrollTop = element.scrollHeight;
  }
}

/**
 * @param {import("../lib/api.js").Params} target
 * @param {() => Step} step
 * @param {AbortSignal} signal
 * @returns {View}
 */
export function logView(target, step, signal) {
  const element = h("div");

  /** @param {AbortSignal} own */
  async function read(own) {
    const [lines, foot] = [new Lines(), h("div")];
    element.replaceChildren(lines.element, foot);
    let following = true;
    let frame = 0;
    /** @type {unknown} */
    let failure;

    const draw = () => {
      frame = 0;
      lines.draw();
      const count = lines.element.childElementCount;
      const status = h(
        "div",
        { class: "card-foot" },
        following && h("span", { class: "place" }, icon("Running"), "Following"),
        h("span", {}, count < mostLines ? plural(count, "line") : `The last ${plural(count, "line")}`),
        h(
          "a",
          { class: "place push", href: apiURL("log", { ...target, download: "yes" }), download: true },
          icon("download"),
          "Download",
        ),
      );
      const cached = step().reason === "Cached";
      const kept = failure !== undefined && !count && step().lastLines;
      if (kept)
        render(
          foot,
          banner("info", "The log cannot be read, but the run's status kept its last lines."),
          h("div", { class: "log" }, kept.split("\n").map(line)),
        );
      else if (failure !== undefined) render(foot, problem(failure));
      else
        render(
          foot,
          count
            ? status
            : empty(
                following ? "Waiting for output…" : "The step printed nothing",
                cached && "Its result came from the cache.",
              ),
        );
    };

    draw();
    try {
      for await (const text of stream("log", { ...target, tail: mostLines, follow: "yes" }, own)) {
        lines.add(text);
        frame ||= requestAnimationFrame(draw);
      }
    } catch (error) {
      if (own.aborted) return;
      failure = error;
    }
    following = false;
    cancelAnimationFrame(frame);
    draw();
  }

  whileVisible(signal, read);
  return { element, update() {} };
}

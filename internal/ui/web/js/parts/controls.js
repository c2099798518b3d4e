// Small controls. Those that choose a view keep their choice in the URL.

import { h } from "../lib/dom.js";
import { brief } from "../lib/format.js";
import { adjust, here } from "../lib/route.js";

/**
 * @param {string} label
 * @param {string} name the URL's param
 * @param {string[]} titles each is, in lower case, the param's value
 * @param {string} current
 */
export function tabs(label, name, titles, current) {
  const tab = (/** @type {string} */ title) => {
    const id = title.toLowerCase();
    return h("a", { href: here({ [name]: id }), "aria-current": id === current, "data-tab": id }, title);
  };
  return h("nav", { class: "tabs", "aria-label": label }, titles.map(tab));
}

/**
 * @param {string} label
 * @param {string} name the URL's param
 * @param {[string, string][]} options values and their titles
 * @param {string} current
 * @param {Texts} [also] other params to set with it
 */
export function choice(label, name, options, current, also = {}) {
  return h(
    "label",
    { class: "choice" },
    h("span", {}, label),
    h(
      "select",
      { name, onchange: (event) => adjust({ ...also, [name]: event.target.value }) },
      options.map(([value, title]) => h("option", { value, selected: value === current }, title)),
    ),
  );
}

/**
 * @param {string} label
 * @param {string} name the URL's param
 * @param {boolean} on
 */
export function toggle(label, name, on) {
  const box = h("input", {
    type: "checkbox",
    name,
    checked: on,
    onchange: () => adjust({ [name]: on ? "no" : "yes" }),
  });
  return h("label", { class: "toggle" }, box, label);
}

/**
 * @param {Texts | undefined} texts
 * @param {number} most
 */
export function chips(texts, most) {
  const entries = Object.entries(texts ?? {});
  const chip = (/** @type {[string, string]} */ [name, text]) =>
    h(
      "span",
      { class: "chip", title: `${name}=${brief(text, 500)}` },
      h("span", {}, name),
      h("b", {}, brief(text, 32)),
    );
  const rest = entries.length - most;
  return h(
    "span",
    { class: "chips" },
    entries.slice(0, most).map(chip),
    rest > 0 && h("span", { class: "dim" }, `+${rest}`),
  );
}

/**
 * Asks before something that cannot be undone.
 * @param {string} question
 * @param {string} detail
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirmed(question, detail, verb) {
  return new Promise((resolve) => {
    const close = (/** @type {boolean} */ answer) => {
      dialog.close();
      dialog.remove();
      resolve(answer);
    };
    const dialog = h(
      "dialog",
      { "aria-label": question, oncancel: () => close(false) },
      h("h2", {}, question),
      h("p", {}, detail),
      h(
        "div",
        { class: "actions" },
        h("button", { onclick: () => close(false) }, "Go back"),
        h("button", { class: "primary", onclick: () => close(true) }, verb),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
}

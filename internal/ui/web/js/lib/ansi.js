// Shows a line of a log as a terminal would leave it: in colour, and after the last carriage return.

import { h } from "./dom.js";

// eslint-disable-next-line no-control-regex -- escape sequences are what it finds
const sequence = /\x1b(?:\[([0-9;?]*)([@-~])|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[()].|.?)/g;

/**
 * @param {{color: string, bold: boolean}} pen
 * @param {number[]} codes
 */
function applyCodes(pen, codes) {
  for (let i = 0; i < codes.length; i++) {
    const code = codes[i] ?? 0;
    if (code === 0 || code === 22 || code === 1) pen.bold = code === 1;
    if (code === 0 || code === 39) pen.color = "";
    if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) pen.color = `ansi-${code % 10}`;
    if (code === 38 || code === 48) i += codes[i + 1] === 5 ? 2 : 4;
  }
}

/**
 * A progress bar rewrites its line many times, and only the last counts.
 * @param {string} line
 */
export function lastRewrite(line) {
  let end = line.length;
  while (line[end - 1] === "\r") end--;
  return line.slice(line.lastIndexOf("\r", end - 1) + 1);
}

/** @param {string} line */
export function paint(line) {
  const text = lastRewrite(line).replaceAll("\r", "");
  const pen = { color: "", bold: false };
  /** @type {(Node | string)[]} */
  const parts = [];
  /** @param {string} part */
  const add = (part) => {
    const classes = `${pen.color} ${pen.bold ? "bold" : ""}`.trim();
    if (part) parts.push(classes ? h("span", { class: classes }, part) : part);
  };
  let from = 0;
  for (const match of text.matchAll(sequence)) {
    add(text.slice(from, match.index));
    from = match.index + match[0].length;
    if (match[2] === "m") applyCodes(pen, (match[1] ?? "").split(";").map(Number));
  }
  add(text.slice(from));
  return parts;
}

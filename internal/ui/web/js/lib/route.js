// Every view has a URL: #/PATH?QUERY. The path chooses the page, and the query what it shows.

import { toQuery } from "./api.js";

/** @typedef {import("./api.js").Params} Params */

export function route() {
  const [path = "", ...query] = location.hash.slice(1).split("?");
  return { path: path || "/", query: new URLSearchParams(query.join("?")) };
}

/** @param {string} name */
export const param = (name) => route().query.get(name) ?? "";

/**
 * @param {string} path
 * @param {Params} [params]
 */
export function link(path, params = {}) {
  const query = String(toQuery(params)).replaceAll("%2F", "/").replaceAll("%3A", ":");
  return `#${path}${query && "?"}${query}`;
}

/**
 * @param {string} key
 * @param {Params} [params]
 */
export const runLink = (key, params) => link(`/runs/${key}`, params);

/**
 * Links to this page with some params changed. An empty one is removed.
 * @param {Params} changes
 */
export function here(changes) {
  const { path, query } = route();
  const kept = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
  return link(path, { ...kept, ...changes });
}

/**
 * Changes params without a new entry in the history.
 * @param {Params} changes
 */
export function adjust(changes) {
  history.replaceState(null, "", here(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

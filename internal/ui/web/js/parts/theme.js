// Light or dark: the system's choice, until the user makes another.

import { render } from "../lib/dom.js";
import { icon } from "./icons.js";

/** @param {HTMLElement} button */
export function themeSwitch(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const preferred = () => (system.matches ? "dark" : "light");
  const other = () => (document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.dataset.theme = localStorage.getItem("theme") ?? preferred();
    button.title = button.ariaLabel = `Switch to the ${other()} theme`;
    render(button, icon(other()));
  };
  button.addEventListener("click", () => {
    if (other() === preferred()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", other());
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

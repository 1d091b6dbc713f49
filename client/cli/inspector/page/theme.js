// Light or dark: as the system is, until the user says otherwise.
import { byId } from "./dom.js";

export function installTheme() {
  const { style } = document.documentElement;
  style.colorScheme = localStorage.getItem("theme") ?? "";
  byId("theme").onclick = () => {
    const dark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
    localStorage.setItem("theme", style.colorScheme);
  };
}

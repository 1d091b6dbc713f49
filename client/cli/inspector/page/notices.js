// What the page tells the user: lasting states, and the outcome of a command.
import { byId, make, setChildren } from "./dom.js";

/** @typedef {{title: string, message?: string, remedy?: string}} Notice */

/** @param {HTMLElement} box @param {Notice | undefined} notice */
export function showNotice(box, notice) {
  box.hidden = !notice;
  box.classList.toggle("bad", notice instanceof Error);
  const lines = [notice?.message, notice?.remedy].filter(Boolean);
  setChildren(box, [
    make("strong", "", notice?.title),
    ...lines.map((line) => make("p", "", line)),
  ]);
}

let timer = 0;

/** A failure stays until it is dismissed. @param {Notice | undefined} notice */
export function toast(notice, stay = notice instanceof Error) {
  clearTimeout(timer);
  showNotice(byId("toast"), notice);
  if (notice && !stay) timer = setTimeout(() => toast(undefined), 3000);
}
byId("toast").onclick = () => {
  if (getSelection()?.isCollapsed) toast(undefined);
};

/** @param {string} text @param {string} what */
export function copy(text, what) {
  navigator.clipboard.writeText(text).then(
    () => toast({ title: `Copied ${what}` }),
    () => toast({ title: "The browser did not allow copying" }),
  );
}

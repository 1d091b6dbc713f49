// What the page shows, kept in its address so that a reload changes nothing.

const fields = new URLSearchParams(location.hash.slice(1));
addEventListener("hashchange", () => location.reload());

/** @param {string} name */
export const fromAddress = (name) => fields.get(name) ?? "";

/** @param {string} name @param {string} value Empty removes it. */
export function keepInAddress(name, value) {
  if (value === fromAddress(name)) return;
  if (value) fields.set(name, value);
  else fields.delete(name);
  history.replaceState(null, "", fields.size ? `/#${fields}` : "/");
}

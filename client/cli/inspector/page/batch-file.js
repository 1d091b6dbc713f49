// Writes a recording for `uiwire batch`.

/** @import {Step} from "./recording.js" */

const PLACEHOLDER = "<password>";

/** @param {Step} step @param {boolean} withPasswords */
function batchStep({ kind, fields, secret, password }, withPasswords) {
  if (kind === "wait") {
    const until = [{ selector: fields.target, condition: "CONDITION_VISIBLE" }];
    return { wait_for: { until } };
  }
  const text = secret
    ? (withPasswords && password) || PLACEHOLDER
    : fields.text;
  return { act: { action: { [kind]: { ...fields, text } } } };
}

/** @param {Step[]} steps @param {boolean} withPasswords */
export function batchFile(steps, withPasswords) {
  const lines = steps.map((step) => {
    const optional = step.optional || undefined;
    return `    ${JSON.stringify({ optional, ...batchStep(step, withPasswords) })}`;
  });
  // On the slow driver, a long batch outlasts the default of 120 s.
  return `{\n  "timeout": "600s",\n  "steps": [\n${lines.join(",\n")}\n  ]\n}\n`;
}

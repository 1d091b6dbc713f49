// Writes a recording for `uiwire flow run`.

/** @import {Fields} from "./input-queue.js" */
/** @import {FlowSelector} from "./flow-selector.js" */
/** @import {Step} from "./recording.js" */
/** @typedef {string | Record<string, unknown>} Command */

// The strokes of the service's own swipes. A flow's `direction` is shorter.
/** @type {Record<string, {start: string, end: string}>} */
const STROKES = {
  DIRECTION_UP: { start: "50%,80%", end: "50%,20%" },
  DIRECTION_DOWN: { start: "50%,20%", end: "50%,80%" },
  DIRECTION_LEFT: { start: "80%,50%", end: "20%,50%" },
  DIRECTION_RIGHT: { start: "20%,50%", end: "80%,50%" },
};
const LEAST_ERASED = 50;

/** @param {Fields["point"]} point */
const place = (point) => `${point?.x},${point?.y}`;

/** Whether a flow can find the element only by its place. @param {Step} step */
export const isByPosition = ({ selector }) =>
  selector?.index !== undefined || Boolean(selector?.point);

/** The variable that holds a step's password. @param {Step} step @param {Step[]} steps */
export function variableOf(step, steps) {
  const at = steps.filter(({ secret }) => secret).indexOf(step);
  return at ? `MAESTRO_PASSWORD_${at + 1}` : "MAESTRO_PASSWORD";
}

/** A flow has no command for it. @param {FlowSelector} on @param {boolean} checked */
const setChecked = (on, checked) => [
  { assertVisible: on },
  {
    runFlow: {
      when: { visible: { ...on, checked: !checked } },
      commands: [{ tapOn: on }],
    },
  },
  { assertVisible: { ...on, checked } },
];

/** @param {Step} step @param {Step[]} steps @returns {Command[]} */
function commandsOf(step, steps) {
  const { kind, fields, selector } = step;
  const on = selector ?? { point: place(fields.point) };
  const text = step.secret
    ? new Variable(variableOf(step, steps))
    : fields.text;
  const erase = { eraseText: Math.max(LEAST_ERASED, step.oldLength) };
  switch (kind) {
    case "wait":
      return [on.point ? "waitForAnimationToEnd" : { assertVisible: on }];
    case "tap":
      return [{ [fields.hold ? "longPressOn" : "tapOn"]: on }];
    case "set_checked":
      // `checked` would change which match an index counts to.
      return isByPosition(step)
        ? [{ tapOn: on }]
        : setChecked(on, Boolean(fields.checked));
    case "fill":
      return [{ tapOn: on }, erase, { inputText: text }];
    case "clear_text":
      return [{ tapOn: on }, erase];
    case "type":
      return [...(selector ? [{ tapOn: on }] : []), { inputText: text }];
    case "swipe": {
      const drag = { start: place(fields.point), end: place(fields.to_point) };
      return [{ swipe: STROKES[fields.direction ?? ""] ?? drag }];
    }
    case "press":
      return [{ pressKey: fields.key?.replace(/^./, (c) => c.toUpperCase()) }];
    default:
      return ["hideKeyboard"];
  }
}

/** @param {Command[]} commands @returns {Command[]} */
function asOptional(commands) {
  const [[name, value]] = Object.entries(commands[0]);
  return commands.length === 1 && value?.constructor === Object
    ? [{ [name]: { ...value, optional: true } }]
    : [{ runFlow: { optional: true, commands } }];
}

class Variable {
  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }
}

/** One line of YAML. @param {unknown} value @returns {string} */
function inline(value) {
  if (value instanceof Variable) return `"\${${value.name}}"`;
  if (typeof value === "string") {
    // Text from a screen or a keyboard must not run as a script.
    return JSON.stringify(value.replace(/\$\{[^$]*\}/g, "\\$&")).replace(
      /[\u007f-\u009f\u2028\u2029\ufeff]/g,
      (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  }
  if (!value || typeof value !== "object") return String(value);
  const pairs = Object.entries(value).map(([k, v]) => `${k}: ${inline(v)}`);
  return `{${pairs.join(", ")}}`;
}

/** @param {Command} command @returns {string[]} */
function linesOf(command) {
  if (typeof command === "string") return [`- ${command}`];
  const [[name, value]] = Object.entries(command);
  if (name !== "runFlow") return [`- ${name}: ${inline(value)}`];
  const { commands, ...options } = /** @type {{commands: Command[]}} */ (value);
  return [
    "- runFlow:",
    ...Object.entries(options).map(([k, v]) => `    ${k}: ${inline(v)}`),
    "    commands:",
    ...commands.flatMap(linesOf).map((line) => `      ${line}`),
  ];
}

/** @param {Step[]} steps */
export function flowFile(steps) {
  const variables = steps
    .filter(({ secret }) => secret)
    .map((step) => variableOf(step, steps));
  const commands = steps.flatMap((step) => {
    const own = commandsOf(step, steps);
    return step.optional ? asOptional(own) : own;
  });
  return [
    "# Starts on the screen where the recording did.",
    ...variables.map((name) => `# Needs ${name} in the environment.`),
    `appId: ${inline(steps.find(({ app }) => app)?.app ?? "unknown")}`,
    "---",
    ...commands.flatMap(linesOf),
    "",
  ].join("\n");
}

// The controls that send input to the device.
import { call, Problem } from "./api.js";
import { byId, inputById, isPressed } from "./dom.js";
import { toast } from "./notices.js";
import { areaOf, lineage, wordsOf } from "./screen.js";

/** @import {Recording} from "./recording.js" */
/** @import {UiNode} from "./screen.js" */
/** @import {Point, Target} from "./types.js" */
/** @import {Workbench} from "./workbench.js" */

/** @param {UiNode} node */
const aimAt = (node) => ({ target: { locator: node.locator } });

/** The field that a node is, or is a label in. @param {UiNode | undefined} node */
const fieldOf = (node) =>
  lineage(node).find(({ role }) => role === "input" || role === "password");

export class Actions {
  /** @type {Target | undefined} */ #target;
  #queue = Promise.resolve();
  #failures = 0;
  #text = inputById("text");
  #typingInto = "";
  #bench;
  #recording;
  #acted;

  /** @param {Workbench} bench @param {Recording} recording @param {() => void} acted */
  constructor(bench, recording, acted) {
    this.#bench = bench;
    this.#recording = recording;
    this.#acted = acted;
    bench.onSelect = () => this.#offerTyping();

    /** @param {string} id @param {(node: UiNode) => void} run */
    const onSelected = (id, run) => {
      byId(id).onclick = (event) => {
        event.preventDefault();
        if (bench.selected) run(bench.selected);
      };
    };
    onSelected("tap", (node) =>
      this.#send(`Tap ${node.locator}`, { tap: aimAt(node) }),
    );
    onSelected("hold", (node) =>
      this.#send(`Long-press ${node.locator}`, {
        tap: { ...aimAt(node), hold: "1s" },
      }),
    );
    onSelected("fill", (node) => this.#type("fill", node));
    onSelected("append", (node) => this.#type("type", node));
    onSelected("expect", (node) => {
      // Behind any input under way, to keep the steps in order.
      this.#queue = this.#queue.then(() => recording.addWait(node.locator));
    });
    for (const key of ["back", "home", "enter"]) {
      byId(`press-${key}`).onclick = () =>
        this.#send(`Press ${key}`, { press: { key } });
    }
    for (const way of ["up", "down", "left", "right"]) {
      byId(`swipe-${way}`).onclick = () =>
        this.#send(`Swipe ${way}`, {
          swipe: { direction: `DIRECTION_${way.toUpperCase()}` },
        });
    }
    byId("interact").onclick = () =>
      this.#setMode(!isPressed(byId("interact")));
    byId("inspect").onclick = () => this.#setMode(false);
  }

  /** @param {Target | undefined} target */
  async aim(target) {
    if (target?.serial === this.#target?.serial) return;
    this.#target = target;
    document.body.classList.toggle("driving", Boolean(target));
    this.#setMode(false);
    byId("press-back").hidden = true;
    if (!target) return;
    // If it cannot be asked, the service still refuses a key that it lacks.
    const hasBack = await call("DeviceService/GetDevice", {
      serial: target.serial,
    }).then(
      ({ capabilities }) => capabilities.includes("back"),
      () => true,
    );
    if (target === this.#target) byId("press-back").hidden = !hasBack;
  }

  /** @param {boolean} interact */
  #setMode(interact) {
    byId("interact").ariaPressed = String(interact);
    byId("inspect").ariaPressed = String(!interact);
    byId("frame").classList.toggle("interactive", interact);
    this.#bench.touch = interact
      ? {
          tap: (point, exact) => this.#tapAt(point, exact),
          swipe: (from, to) =>
            this.#send(`Swipe ${from.x},${from.y} to ${to.x},${to.y}`, {
              swipe: { point: from, to_point: to },
            }),
        }
      : undefined;
  }

  /** By locator, which replays anywhere, unless the very spot matters.
   * @param {Point} point @param {boolean} exact */
  #tapAt(point, exact) {
    const screen = this.#bench.screen;
    const node = screen?.nodesAt(point)[0];
    if (node) this.#bench.select(node);
    if (
      !exact &&
      screen &&
      node?.locator &&
      node.role !== "slider" &&
      areaOf(node) < (screen.width * screen.height) / 4 &&
      (wordsOf(node) || lineage(node).some((n) => n.clickable || n.checkable))
    ) {
      this.#send(`Tap ${node.locator}`, { tap: aimAt(node) });
    } else {
      this.#send(`Tap at ${point.x},${point.y}`, { tap: { point } });
    }
  }

  #offerTyping() {
    const field = fieldOf(this.#bench.selected);
    byId("typing").hidden = !field;
    if (!field) return;
    // Text meant for one field, perhaps a password, must not show in the next.
    const identity = `${field.path} ${field.resource_id} ${field.password}`;
    if (identity !== this.#typingInto) this.#text.value = "";
    this.#typingInto = identity;
    this.#text.type = field.password ? "password" : "text";
  }

  /** @param {"fill" | "type"} kind @param {UiNode} node */
  #type(kind, node) {
    const field = fieldOf(node) ?? node;
    const text = this.#text.value;
    if (field.password) this.#text.value = "";
    this.#send(
      `${kind === "fill" ? "Fill" : "Append to"} ${field.locator}`,
      { [kind]: { ...aimAt(field), text } },
      field.password,
    );
  }

  /** @param {string} label @param {Record<string, object>} action */
  #send(label, action, secret = false) {
    const target = this.#target;
    if (!target) return;
    const failures = this.#failures;
    const recorded = this.#recording.isOn;
    this.#queue = this.#queue.then(async () => {
      // What was queued behind a failure was meant for another screen.
      if (failures !== this.#failures) return;
      toast({ title: `${label}…` }, true);
      try {
        const reply = await call("UiService/Act", {
          ...target,
          action,
          idempotency_key: crypto.randomUUID(),
        });
        const unverified = reply.unverified.join(", ");
        toast({
          title: reply.summary,
          message: unverified && `Not verified: ${unverified}`,
        });
        if (recorded) {
          const isSecret = secret || Boolean(reply.element?.password);
          this.#recording.addAction(label, action, isSecret);
        }
      } catch (error) {
        this.#failures++;
        toast(Problem.from(error));
      }
      this.#acted();
    });
  }
}

// Expectations, which wait until they hold.

import type { Fields } from "../client.js";
import {
  Condition,
  type Expectation,
  type Selector,
  type WaitResult,
} from "../generated/index.uiwire.v1.js";
import { checkArguments, guard } from "./arguments.js";
import type { Calls } from "./calls.js";
import { Locator } from "./locator.js";
import { Phone } from "./phone.js";
import { matchScreenshot, type ScreenshotOptions } from "./screenshots.js";
import { pattern } from "./selectors.js";
import { LOCATOR_ASSERTIONS, PHONE_ASSERTIONS } from "./signatures.js";
import { duration, type Timeout } from "./values.js";

abstract class Assertions {
  readonly #calls: Calls;
  readonly #selector?: Selector;
  readonly #negate: boolean;

  /** @internal */
  constructor(calls: Calls, selector?: Selector, negate = false) {
    this.#calls = calls;
    this.#selector = selector;
    this.#negate = negate;
  }

  /** Waits for the opposite. */
  get not(): Omit<this, "not" | "toMatchScreenshot"> {
    return Reflect.construct(this.constructor, [
      this.#calls,
      this.#selector,
      !this.#negate,
    ]);
  }

  /** It looks like the baseline of that name. A missing baseline is written, and that fails. */
  async toMatchScreenshot(
    name: string,
    options: ScreenshotOptions = {},
  ): Promise<void> {
    if (this.#negate) throw new TypeError("toMatchScreenshot has no opposite");
    await matchScreenshot(this.#calls, this.#selector, name, options);
  }

  /** @internal */
  protected wait(
    condition: Condition,
    { timeout }: Timeout = {},
    fields: Fields<Expectation> = {},
  ): Promise<WaitResult> {
    const until = {
      selector: this.#selector,
      condition,
      negate: this.#negate,
      ...fields,
    };
    return this.#calls.expect(until, timeout);
  }
}

/** A condition on an element's state needs that element, even after `not`. */
export class LocatorAssertions extends Assertions {
  toBeVisible(options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.VISIBLE, options);
  }

  /** No match is visible, or there is none. */
  toBeHidden(options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.HIDDEN, options);
  }

  /** Something matches, visible or not. */
  toBePresent(options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.PRESENT, options);
  }

  toBeAbsent(options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.ABSENT, options);
  }

  /** Exactly that many matches are visible. */
  toHaveCount(count: number, options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.COUNT, options, { count });
  }

  /** A string is the whole text, as a person sees it. A regex may match anywhere. */
  toHaveText(text: string | RegExp, options?: Timeout): Promise<WaitResult> {
    if (text instanceof RegExp) return this.toContainText(text, options);
    return this.wait(Condition.TEXT, options, { text, exact: true });
  }

  toContainText(text: string | RegExp, options?: Timeout): Promise<WaitResult> {
    const fields =
      text instanceof RegExp ? { text: pattern(text), regex: true } : { text };
    return this.wait(Condition.TEXT, options, fields);
  }

  /** What a field, a slider or a picker wheel holds, exactly. */
  toHaveValue(value: string, options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.VALUE, options, { text: value });
  }

  toBeEnabled(options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.ENABLED, options);
  }

  toBeDisabled(options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.DISABLED, options);
  }

  toBeChecked(options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.CHECKED, options);
  }

  toBeUnchecked(options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.UNCHECKED, options);
  }

  toBeFocused(options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.FOCUSED, options);
  }
}

/** Conditions on the whole screen. */
export class PhoneAssertions extends Assertions {
  /** The app with that package name is in front. */
  toShowApp(app: string, options?: Timeout): Promise<WaitResult> {
    return this.wait(Condition.APP_IN_FRONT, options, {
      selector: { package: app },
    });
  }

  /** The screen has not changed for `duration`, by default 500 ms. */
  toBeIdle(options: Timeout & { duration?: number } = {}): Promise<WaitResult> {
    return this.wait(Condition.IDLE, options, {
      idleTime: duration(options.duration),
    });
  }
}

guard(LocatorAssertions.prototype, LOCATOR_ASSERTIONS);
guard(PhoneAssertions.prototype, PHONE_ASSERTIONS);

/** Each method of the result waits up to its `timeout`, or rejects with a PhoneError. */
export function expect(subject: Locator): LocatorAssertions;
export function expect(subject: Phone): PhoneAssertions;
export function expect(
  ...args: [Locator | Phone]
): LocatorAssertions | PhoneAssertions {
  checkArguments("expect", args, [null]);
  const [subject] = args;
  if (subject instanceof Locator)
    return new LocatorAssertions(subject.calls, subject.selector);
  if (subject instanceof Phone) return new PhoneAssertions(subject.calls);
  throw new TypeError("expect takes phone.locator(...) or a phone");
}

// Drives the simulator's login screen through the service at UIWIRE_ADDRESS.

import { Client, errorDetail, requireWhole } from "uiwire";
import { Reason } from "uiwire/v1";

const client = new Client();
const { ui } = client;

function waitRequest(
  selector: { text?: string; resourceId?: string },
  seconds: number,
) {
  return { until: [{ selector }], timeout: { seconds } };
}

const found = await ui.find({ selector: { text: "Sign in" } });
const [{ text, bounds }] = requireWhole(found).elements;
console.log(`found: ${text} at ${bounds?.centerX},${bounds?.centerY}`);

const waited = await ui.waitFor(waitRequest({ resourceId: "title" }, 10), {
  onProgress: ({ pollCount, observed }) =>
    console.log(`progress: poll ${pollCount}: ${observed}`),
});
console.log(`waited: ${waited.elements[0].text}`);

const fill = { target: { locator: "testid=email" }, text: "ada@example.com" };
const setChecked = { target: { locator: "text=Remember me" }, checked: true };
const steps = [
  { act: { action: { fill } } },
  { act: { action: { setChecked } } },
];
for (const step of (await ui.batch({ steps })).results) {
  console.log(`step ${step.number}: ${step.summary}`);
}

try {
  await ui.waitFor(waitRequest({ text: "Sign In" }, 1));
} catch (error) {
  const detail = errorDetail(error);
  if (detail?.reason !== Reason.TIMEOUT) throw error;
  const outlook = detail.retryable ? "retryable" : "final";
  console.log(`failed: ${Reason[detail.reason]}, ${outlook}`);
  console.log(`the screen showed: ${detail.details.observed}`);
}

const controller = new AbortController();
try {
  await ui.waitFor(waitRequest({ text: "Never shown" }, 60), {
    signal: controller.signal,
    onProgress: () => controller.abort(),
  });
} catch (error) {
  if (error !== controller.signal.reason) throw error;
  console.log("cancelled a wait");
}

client.close();

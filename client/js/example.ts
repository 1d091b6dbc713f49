// Drives the simulator's login screen through the service at UIWIRE_ADDRESS.

import { promisify } from "node:util";
import { connect, errorDetail, requireWhole, waitFor } from "uiwire";
import {
  BatchRequest,
  type BatchResponse,
  FindRequest,
  type FindResponse,
  Reason,
  type Selector,
  UiServiceClient,
  WaitForRequest,
} from "uiwire/v1";

const ui = connect(UiServiceClient);
const find = promisify<FindRequest, FindResponse>(ui.find.bind(ui));
const batch = promisify<BatchRequest, BatchResponse>(ui.batch.bind(ui));

function waitRequest(
  selector: Partial<Selector>,
  seconds: number,
): WaitForRequest {
  return WaitForRequest.create({ until: [{ selector }], timeout: { seconds } });
}

const found = await find(FindRequest.create({ selector: { text: "Sign in" } }));
const [{ text, bounds }] = requireWhole(found).elements;
console.log(`found: ${text} at ${bounds?.centerX},${bounds?.centerY}`);

const waited = await waitFor(ui, waitRequest({ resourceId: "title" }, 10), {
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
for (const step of (await batch(BatchRequest.create({ steps }))).results) {
  console.log(`step ${step.number}: ${step.summary}`);
}

try {
  await waitFor(ui, waitRequest({ text: "Sign In" }, 1));
} catch (error) {
  const detail = errorDetail(error);
  if (detail?.reason !== Reason.TIMEOUT) throw error;
  const outlook = detail.retryable ? "retryable" : "final";
  console.log(`failed: ${Reason[detail.reason]}, ${outlook}`);
  console.log(`the screen showed: ${detail.details.observed}`);
}

const controller = new AbortController();
try {
  await waitFor(ui, waitRequest({ text: "Never shown" }, 60), {
    signal: controller.signal,
    onProgress: () => controller.abort(),
  });
} catch (error) {
  if (error !== controller.signal.reason) throw error;
  console.log("cancelled a wait");
}

ui.close();

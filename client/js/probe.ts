// The program that tests/clients/connections.py drives.

import { setTimeout as sleep } from "node:timers/promises";
import { type ServiceError, status } from "@grpc/grpc-js";
import { Client } from "uiwire";

async function report(call: Promise<unknown>): Promise<void> {
  const code = await call.then(
    () => status.OK,
    (error: ServiceError) => error.code,
  );
  console.log(status[code]);
}

async function watch(client: Client): Promise<void> {
  let isOpen = false;
  for await (const _ of client.devices.watchDevices({})) {
    if (!isOpen) console.log("open");
    isOpen = true;
  }
}

async function main(mode: string): Promise<void> {
  let client: Client;
  try {
    client = new Client({ retryLimitMs: 0 });
  } catch (error) {
    console.log(`refused ${(error as Error).message}`);
    return;
  }
  await report(
    mode === "watch" ? watch(client) : client.devices.listDevices({}),
  );
  while (mode === "poll") {
    await sleep(100);
    await report(client.devices.listDevices({}));
  }
  client.close();
}

await main(process.argv[2]);

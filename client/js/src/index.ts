// The package's public names. Messages and stubs are in "uiwire/v1".

export { Client, type Options, type PromiseCallOptions } from "./client.js";
export { type ConnectOptions, connect, defaultAddress } from "./connect.js";
export { type Credentials, credentialsFromEnvironment } from "./credentials.js";
export { type Device, deviceFromEnvironment } from "./device.js";
export { errorDetail, MalformedDumpError, requireWhole } from "./errors.js";
export { type WaitForOptions, waitFor } from "./wait.js";

// Addresses, by the same rules as client/cpp/address.cc.

import { isIPv4 } from "node:net";

export interface Address {
  /** For gRPC. */
  target: string;
  /** What the scheme says, if anything. */
  tls?: boolean;
  isOnThisHost: boolean;
}

const FORM =
  /^(?:(https?):\/\/|dns:\/\/\/)?([\w.-]+|\[[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*\])(?::(\d{1,5}))?\/?$/;
const DEFAULT_PORTS: Record<string, number> = { http: 80, https: 443 };
// A connection to either of the last two stays on this host too.
const THIS_HOST = ["localhost", "[::1]", "0.0.0.0", "[::]"];

/** Throws if `text` is not an address. */
export function parseAddress(text: string): Address {
  if (text.startsWith("unix:") && text !== "unix:")
    return { target: text, isOnThisHost: true };
  const [, scheme, host, digits] = FORM.exec(text.toLowerCase()) ?? [];
  const port = Number(digits ?? DEFAULT_PORTS[scheme] ?? 0);
  if (text.length >= 300 || port < 1 || port > 65535) {
    // A user name, a query or a fragment may be a secret.
    const shown = text.replace(/^.*@/s, "***@").replace(/[?#].*/s, "?***");
    throw new Error(
      `the address '${shown}' is not HOST:PORT, http://HOST:PORT, https://HOST:PORT or unix:PATH`,
    );
  }
  return {
    target: `dns:///${host}:${port}`,
    tls: scheme ? scheme === "https" : undefined,
    isOnThisHost:
      THIS_HOST.includes(host) || (isIPv4(host) && host.startsWith("127.")),
  };
}

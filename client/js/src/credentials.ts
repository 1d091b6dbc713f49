// Tokens and TLS, by the same rules as client/cpp/connect.cc.

import { readFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import { ChannelCredentials, type ClientOptions } from "@grpc/grpc-js";

/** What to present to the service. All of it is optional. */
export interface Credentials {
  /** UIWIRE_TOKEN. */
  token?: string;
  /** UIWIRE_TOKEN_FILE: holds the token, if that is unset. */
  tokenFile?: string;
  /** UIWIRE_TLS_CA: trusted in place of Node's own roots. */
  caFile?: string;
  /** UIWIRE_TLS_CERT: for mutual TLS, with `keyFile`. */
  certFile?: string;
  /** UIWIRE_TLS_KEY. */
  keyFile?: string;
  /**
   * UIWIRE_TLS, 1 or 0. Unset means TLS if any of the three files above is
   * named, or if a token would otherwise leave this host in the clear.
   */
  tls?: boolean;
}

/** Reads the variables named in `Credentials`. */
export function credentialsFromEnvironment(): Credentials {
  const { env } = process;
  return {
    token: env.UIWIRE_TOKEN,
    tokenFile: env.UIWIRE_TOKEN_FILE,
    caFile: env.UIWIRE_TLS_CA,
    certFile: env.UIWIRE_TLS_CERT,
    keyFile: env.UIWIRE_TLS_KEY,
    tls: env.UIWIRE_TLS ? env.UIWIRE_TLS !== "0" : undefined,
  };
}

/** What a stub's constructor needs in order to present `given`. */
export function resolve(
  address: string,
  given: Credentials,
): [ChannelCredentials, ClientOptions] {
  if (!given.certFile !== !given.keyFile)
    throw new Error("a client certificate and its key go together");
  const token = `${given.token || read("token", given.tokenFile) || ""}`.trim();
  const ca = read("CA", given.caFile);
  const cert = read("certificate", given.certFile);
  const key = read("key", given.keyFile);
  if (/[^!-~]/.test(token))
    throw new Error("a token is one word of printable ASCII");
  const tls = given.tls ?? (ca || cert || (token && !staysOnThisHost(address)));
  return [
    tls
      ? ChannelCredentials.createSsl(ca, key, cert)
      : ChannelCredentials.createInsecure(),
    token ? bearer(token) : {},
  ];
}

// Call credentials would not go over a plain connection, and an interceptor
// would be dropped from any call that has interceptors of its own.
function bearer(token: string): ClientOptions {
  return {
    callInvocationTransformer(call) {
      const metadata = call.metadata.clone();
      metadata.set("authorization", `Bearer ${token}`);
      return { ...call, metadata };
    },
  };
}

function read(what: string, path?: string): Buffer | null {
  if (!path) return null;
  const problem = `the ${what} file ${path} is missing, unreadable or empty`;
  let contents: Buffer;
  try {
    contents = readFileSync(path);
  } catch (cause) {
    throw new Error(problem, { cause });
  }
  if (contents.length === 0) throw new Error(problem);
  return contents;
}

function staysOnThisHost(address: string): boolean {
  const host = address.replace(/:[^:]*$/, "");
  return (
    address.startsWith("unix:") ||
    host === "localhost" ||
    host === "[::1]" ||
    (isIPv4(host) && host.startsWith("127."))
  );
}

// Tokens and TLS, by the same rules as client/cpp/connect.cc.

import { readFileSync } from "node:fs";
import { ChannelCredentials, type Metadata } from "@grpc/grpc-js";
import type { Address } from "./address.js";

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
   * UIWIRE_TLS, 1 or 0. Unset means TLS for https://, if any of the three files
   * above is named, or if a token would otherwise leave this host in the clear.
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

/** The transport for `given`, and the token, which may be empty. */
export function resolve(
  address: Address,
  given: Credentials,
): [ChannelCredentials, string] {
  if (!given.certFile !== !given.keyFile)
    throw new Error("a client certificate and its key go together");
  const token = `${given.token || read("token", given.tokenFile) || ""}`.trim();
  const ca = read("CA", given.caFile);
  const cert = read("certificate", given.certFile);
  const key = read("key", given.keyFile);
  if (/[^!-~]/.test(token))
    throw new Error("a token is one word of printable ASCII");
  return [
    usesTls(address, given, token)
      ? ChannelCredentials.createSsl(ca, key, cert)
      : ChannelCredentials.createInsecure(),
    token,
  ];
}

/** A call's metadata, with the token if there is one. */
export function withToken(metadata: Metadata, token: string): Metadata {
  if (!token) return metadata;
  const copy = metadata.clone();
  copy.set("authorization", `Bearer ${token}`);
  return copy;
}

function usesTls(address: Address, given: Credentials, token: string): boolean {
  if (address.tls && given.tls === false)
    throw new Error(
      "the address starts with https://, but UIWIRE_TLS=0 turns TLS off",
    );
  const need = needForTls(address, given, token);
  if (address.tls === false && need)
    throw new Error(
      `the address starts with http://, which has no TLS, but ${need}`,
    );
  return address.tls ?? need !== undefined;
}

function needForTls(
  address: Address,
  given: Credentials,
  token: string,
): string | undefined {
  if (given.tls) return "UIWIRE_TLS=1 asks for it";
  if (given.tls === false) return undefined;
  if (given.caFile) return "UIWIRE_TLS_CA names a CA";
  if (given.certFile) return "UIWIRE_TLS_CERT names a certificate";
  if (token && !address.isOnThisHost)
    return "the token would leave this host in the clear; use https://, or allow that with UIWIRE_TLS=0";
  return undefined;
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

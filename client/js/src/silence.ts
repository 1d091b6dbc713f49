// Limits on a silent service. grpc-js pings, but never gives up on connecting.

import type { Socket } from "node:net";
import {
  type CallProperties,
  type Channel,
  ChannelCredentials,
  connectivityState,
  type experimental,
  status,
} from "@grpc/grpc-js";

/** UIWIRE_KEEPALIVE, in milliseconds. */
export function keepaliveMs(): number {
  const text = process.env.UIWIRE_KEEPALIVE || "20";
  const seconds = Number(text);
  if (!/^\d+$/.test(text) || seconds < 1 || seconds > 3600)
    throw new Error(
      "UIWIRE_KEEPALIVE is a whole number of seconds, from 1 to 3600",
    );
  return seconds * 1000;
}

/**
 * Fails a call that is still waiting for a connection after `limitMs`, as when
 * the host or a proxy does not answer.
 */
export function limitWait(
  channel: Channel,
  { call, metadata }: CallProperties<unknown, unknown>,
  limitMs: number,
): void {
  if (metadata.getOptions().waitForReady) return;
  const { IDLE, CONNECTING } = connectivityState;
  const deadline = Date.now() + limitMs;
  const check = (late?: Error): void => {
    const state = channel.getConnectivityState(false);
    if (state !== IDLE && state !== CONNECTING) return;
    if (late)
      call.call?.cancelWithStatus(status.UNAVAILABLE, noAnswer(limitMs));
    else channel.watchConnectivityState(state, deadline, check);
  };
  check();
}

/**
 * Drops a connection whose handshake gets no answer, so that a new one is tried.
 * Credentials are the only place where grpc-js shows its socket.
 */
export class LimitedHandshake extends ChannelCredentials {
  readonly #inner: ChannelCredentials;
  readonly #limitMs: number;

  constructor(inner: ChannelCredentials, limitMs: number) {
    super();
    this.#inner = inner;
    this.#limitMs = limitMs;
  }

  _isSecure(): boolean {
    return this.#inner._isSecure();
  }

  _equals(other: ChannelCredentials): boolean {
    return (
      other instanceof LimitedHandshake &&
      this.#limitMs === other.#limitMs &&
      this.#inner._equals(other.#inner)
    );
  }

  _createSecureConnector(
    ...settings: Parameters<ChannelCredentials["_createSecureConnector"]>
  ): experimental.SecureConnector {
    const inner = this.#inner._createSecureConnector(...settings);
    return {
      connect: (socket) => handshake(inner, socket, this.#limitMs),
      waitForReady: () => inner.waitForReady(),
      getCallCredentials: () => inner.getCallCredentials(),
      destroy: () => inner.destroy(),
    };
  }
}

function handshake(
  connector: experimental.SecureConnector,
  socket: Socket,
  limitMs: number,
): ReturnType<experimental.SecureConnector["connect"]> {
  return new Promise((resolve, reject) => {
    let hasAnswered = (): boolean => false;
    const timer = setTimeout(() => {
      if (hasAnswered()) return;
      reject(new Error(noAnswer(limitMs)));
      socket.destroy();
    }, limitMs).unref();
    socket.once("close", () => clearTimeout(timer));
    connector.connect(socket).then((secured) => {
      // The count may already include a proxy's reply.
      const before = secured.socket.bytesRead;
      hasAnswered = () => secured.socket.bytesRead > before;
      resolve(secured);
    }, reject);
  });
}

function noAnswer(limitMs: number): string {
  return `no answer within ${limitMs / 1000} s of connecting`;
}

// Puts a default serial and lease in requests.

/** The device for requests that name none. */
export interface Device {
  /** ANDROID_SERIAL. */
  serial?: string;
  /** UIWIRE_LEASE_ID. */
  leaseId?: string;
}

/** Reads the variables named in `Device`, which `uiwire lease run` sets. */
export function deviceFromEnvironment(): Device {
  const { env } = process;
  return {
    serial: env.ANDROID_SERIAL ?? "",
    leaseId: env.UIWIRE_LEASE_ID ?? "",
  };
}

/**
 * The request with the device's serial and lease. One that names another device
 * or lease gets neither, since a lease is for one device.
 */
export function withDevice<Request extends Device>(
  request: Request,
  { serial = "", leaseId = "" }: Device,
): Request {
  if (request.serial && request.serial !== serial) return request;
  if (request.leaseId && request.leaseId !== leaseId) return request;
  return { ...request, serial, leaseId };
}

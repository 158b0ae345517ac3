/** The gateway, as the recording engine calls it. */

const CALL_TIMEOUT_MS = 10_000;

/** The gateway said no, or with status 0, said nothing. */
export class Refused extends Error {
  /** @param {number} status @param {string} [detail] */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/**
 * Whether the same call can succeed later: after an outage, or after signing in again.
 * @param {number} status
 */
export function isPassing(status) {
  return [0, 401, 403, 408, 429].includes(status) || status >= 500;
}

/**
 * @param {string} method
 * @param {string} path Under /api/meetings.
 * @param {object | Blob} [body]
 * @param {number | null} timeoutMs
 * @returns {Promise<any>}
 * @throws {Refused}
 */
export async function call(method, path, body, timeoutMs = CALL_TIMEOUT_MS) {
  const isAudio = body instanceof Blob;
  try {
    const response = await fetch(`/api/meetings${path}`, {
      method,
      headers: { "Content-Type": isAudio ? "application/octet-stream" : "application/json" },
      body: isAudio ? body : JSON.stringify(body),
      signal: timeoutMs ? AbortSignal.timeout(Math.ceil(timeoutMs)) : null,
    });
    if (response.ok) return response.status === 204 ? null : await response.json();
    throw new Refused(response.status, await response.text());
  } catch (error) {
    throw error instanceof Refused ? error : new Refused(0, String(error));
  }
}

/**
 * Gets a ticket and starts to open one of a meeting's WebSockets with it.
 * @param {string} meetingId
 * @param {string} name The last part of the socket's path.
 * @throws {Refused} If no ticket is to be had.
 */
export async function openSocket(meetingId, name) {
  const { ticket } = await call("POST", `/${meetingId}/tickets`);
  const url = new URL(`/api/meetings/${meetingId}/${name}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return new WebSocket(url, ["lastword", `ticket.${ticket}`]);
}

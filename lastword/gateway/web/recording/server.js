/** The gateway, as the recording engine calls it. */

import { answerTo } from "../answers.js";

const CALL_TIMEOUT_MS = 10_000;

/**
 * Whether the same call can succeed later: after an outage, or after signing in again.
 * @param {number} status
 */
export function isPassing(status) {
  return [0, 401, 408, 429].includes(status) || status >= 500;
}

/**
 * @param {string} method
 * @param {string} path Under /api/meetings.
 * @param {object | Blob} [body]
 * @param {number | null} timeoutMs
 * @returns {Promise<any>}
 * @throws {Refused}
 */
export function call(method, path, body, timeoutMs = CALL_TIMEOUT_MS) {
  const isAudio = body instanceof Blob;
  return answerTo(`/api/meetings${path}`, {
    method,
    headers: { "Content-Type": isAudio ? "application/octet-stream" : "application/json" },
    body: isAudio ? body : JSON.stringify(body),
    signal: timeoutMs ? AbortSignal.timeout(Math.ceil(timeoutMs)) : null,
  });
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

/**
 * Carries one run's chunks to the gateway: over a WebSocket, or by HTTP where none gets through.
 * @typedef {import("./journal.js").Chunk} Chunk
 */

import { Refused } from "../answers.js";
import { call, openSocket } from "./server.js";

export const STORED = 204;

// A connection that is cut without a word would otherwise look open for minutes.
const CONNECT_TIMEOUT_MS = 5_000;
const ANSWER_TIMEOUT_MS = 8_000;
const SLOWEST_BYTES_PER_MS = 8;
const SOCKET_RETRY_MS = 15_000;
const MESSAGE_TOO_BIG = 1009;
// The gateway's limit. Its refusal can be lost as it hangs up, so it is not left to say so.
const MAX_FRAME_BYTES = 256 * 1024;

export class Link {
  #meetingId;
  #run;
  #onFlush;
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<number, (status: number) => void>} */
  #awaited = new Map();
  #httpUntilMs = 0;
  /** Connecting again tells at once whether the gateway is gone too: it may be on this machine. */
  #onOffline = () => this.close();

  /**
   * @param {string} meetingId
   * @param {number} run
   * @param {(ended: boolean) => void} onFlush Someone else has closed the run.
   */
  constructor(meetingId, run, onFlush) {
    this.#meetingId = meetingId;
    this.#run = run;
    this.#onFlush = onFlush;
  }

  /**
   * @param {Chunk[]} chunks
   * @returns {Promise<number[]>} Each one's HTTP status, or 0 if it got no answer.
   * @throws {Refused}
   */
  async send(chunks) {
    if (!this.#socket && performance.now() >= this.#httpUntilMs) await this.#connect();
    const bytes = chunks.reduce((sum, chunk) => sum + chunk.blob.size, 0);
    const timeoutMs = ANSWER_TIMEOUT_MS + bytes / SLOWEST_BYTES_PER_MS;
    const fit = chunks.every((chunk) => chunk.blob.size <= MAX_FRAME_BYTES);
    if (!this.#socket || !fit) return this.#put(chunks, timeoutMs);

    const timer = setTimeout(() => this.close(), timeoutMs);
    const statuses = await Promise.all(chunks.map((chunk) => this.#sendFrame(chunk)));
    clearTimeout(timer);
    return statuses;
  }

  close() {
    removeEventListener("offline", this.#onOffline);
    if (this.#socket) {
      this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = null;
    for (const answer of this.#awaited.values()) answer(0);
    this.#awaited.clear();
  }

  async #connect() {
    const socket = await openSocket(this.#meetingId, `runs/${this.#run}/socket`);
    this.#socket = socket;
    addEventListener("offline", this.#onOffline);
    socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    socket.onclose = ({ code }) => {
      if (code === MESSAGE_TOO_BIG)
        this.#useHttp(); // It does not say which chunk was.
      else this.close();
    };
    await new Promise((resolve) => {
      socket.onopen = socket.onerror = resolve;
      setTimeout(resolve, CONNECT_TIMEOUT_MS);
    });
    if (socket.readyState !== WebSocket.OPEN) this.#useHttp();
  }

  #useHttp() {
    this.close();
    this.#httpUntilMs = performance.now() + SOCKET_RETRY_MS;
  }

  /** @param {Chunk} chunk @returns {Promise<number>} */
  #sendFrame({ seq, offsetMs, blob }) {
    const head = new DataView(new ArrayBuffer(8));
    head.setUint32(0, seq);
    head.setUint32(4, offsetMs);
    this.#socket?.send(new Blob([head, blob]));
    return new Promise((resolve) => this.#awaited.set(seq, resolve));
  }

  /** @param {{type: string, seq: number, status: number, ended: boolean}} message */
  #hear({ type, seq, status, ended }) {
    if (type === "flush") return this.#onFlush(ended);
    this.#awaited.get(seq)?.(type === "ack" ? STORED : status);
    this.#awaited.delete(seq);
  }

  /** @param {Chunk[]} chunks @param {number} timeoutMs */
  async #put(chunks, timeoutMs) {
    const meeting = await call("GET", `/${this.#meetingId}`);
    if (!meeting.runs[this.#run]?.open) this.#onFlush(hasEnded(meeting));
    const path = `/${this.#meetingId}/runs/${this.#run}/chunks`;
    const puts = chunks.map(({ seq, blob }) => call("PUT", `${path}/${seq}`, blob, timeoutMs));
    return (await Promise.allSettled(puts)).map((put) =>
      put.status === "rejected" && put.reason instanceof Refused ? put.reason.status : STORED,
    );
  }
}

/** @param {{state: string}} meeting */
export function hasEnded({ state }) {
  return !["not_started", "in_progress", "paused"].includes(state);
}

// Follows a meeting as it changes. The messages are described in watch_socket.py.

/** @typedef {{start_ms: number, end_ms: number, text: string}} Caption */
/** @typedef {{type: "changed" | "alive"} | {type: "captions", captions: Caption[]}} Message */

import { Refused } from "./answers.js";
import { openSocket } from "./recording/index.js";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5_000;
const SILENCE_MS = 25_000; // The gateway says something every 10 s.

/**
 * @param {string} id
 * @param {object} listeners
 * @param {() => unknown} listeners.onChange Read the meeting again. Also called each time the
 *   socket connects. If it returns a promise, further calls and captions wait for that, so a
 *   caption does not vanish before its segment is shown.
 * @param {(captions: Caption[]) => void} [listeners.onCaptions] Gets every provisional caption,
 *   on the meeting's timeline. Without it, or while the tab is hidden, none are computed.
 * @returns {() => void} Stops watching.
 */
export function watchMeeting(id, { onChange, onCaptions }) {
  const stopping = new AbortController();
  const { signal } = stopping;
  let retryMs = FIRST_RETRY_MS;
  let changed = false;
  let delivering = false;
  /** @type {Caption[] | null} */
  let captions = null;

  async function deliver() {
    if (delivering) return;
    delivering = true;
    while (changed && !signal.aborted) {
      changed = false;
      try {
        await onChange();
      } catch (error) {
        reportError(error);
      }
    }
    delivering = false;
    if (captions && !signal.aborted) onCaptions?.(captions);
    captions = null;
  }

  /** @param {Message} message */
  function receive(message) {
    if (message.type === "changed") changed = true;
    if (message.type === "captions") captions = message.captions;
    if (message.type === "alive") retryMs = FIRST_RETRY_MS;
    void deliver();
  }

  /**
   * @param {WebSocket} socket
   * @returns {Promise<void>} Settles when the socket is lost.
   */
  function listen(socket) {
    const lost = new AbortController();
    const whileOpen = { signal: lost.signal };
    const drop = () => lost.abort();
    let silence = setTimeout(drop, SILENCE_MS);

    function ask() {
      if (socket.readyState !== WebSocket.OPEN || !onCaptions) return;
      socket.send(JSON.stringify({ captions: !document.hidden }));
    }

    /** @param {MessageEvent<string>} event */
    function hear(event) {
      clearTimeout(silence);
      silence = setTimeout(drop, SILENCE_MS);
      receive(JSON.parse(event.data));
    }

    socket.addEventListener("open", ask, whileOpen);
    socket.addEventListener("message", hear, whileOpen);
    socket.addEventListener("close", drop, whileOpen);
    signal.addEventListener("abort", drop, whileOpen);
    document.addEventListener("visibilitychange", ask, whileOpen);
    return new Promise((resolve) => {
      lost.signal.addEventListener("abort", () => {
        clearTimeout(silence);
        socket.close();
        resolve();
      });
    });
  }

  async function follow() {
    while (!signal.aborted) {
      try {
        const socket = await openSocket(id, "watch");
        if (signal.aborted) return socket.close();
        await listen(socket);
      } catch (error) {
        const status = error instanceof Refused ? error.status : 0;
        // Erased, or signed out: the page finds out which when it reads the meeting.
        if (status === 404 || status === 401) receive({ type: "changed" });
        if (status === 404) return;
      }
      // At random, so that a gateway's pages do not all come back in the same instant.
      await new Promise((resolve) => setTimeout(resolve, retryMs * (0.5 + Math.random())));
      retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
    }
  }

  void follow();
  return () => stopping.abort();
}

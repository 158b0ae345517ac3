import { redraw } from "./ui/draw.js";
import { toast } from "./ui/toasts.js";
import { isKey, t } from "./words/index.js";

const PATIENCE_MS = 30_000;

export const session = { signedOut: false };

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came. @param {string} [detail] */
  constructor(status, detail = "") {
    super(detail);
    this.status = status;
  }
}

/** @param {string} method @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function call(method, path, body) {
  const unanswered = () => Promise.reject(new ApiError(0));
  const response = await fetch(`/api${path}`, {
    method,
    headers: body ? { "Content-Type": "application/json" } : {},
    body: body && JSON.stringify(body),
    cache: "no-store", // A meeting's words must not outlive its erasure in the browser's cache.
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(unanswered);
  const text = await response.text().catch(unanswered);
  if (!response.ok) throw refusal(response.status, response.headers.get("Content-Type"), text);
  return text ? JSON.parse(text) : null;
}

/**
 * `fetch` cannot tell how much of a file has been sent.
 * @param {string} path @param {Blob} file @param {(share: number) => void} onProgress
 * @param {AbortSignal} signal @returns {Promise<void>}
 */
export function send(path, file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("PUT", `/api${path}`);
    request.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 1);
    request.onloadend = () => {
      const { status, responseText } = request;
      if (status >= 200 && status < 300) resolve();
      else reject(refusal(status, request.getResponseHeader("Content-Type"), responseText));
    };
    signal.onabort = () => request.abort();
    request.send(file);
  });
}

/** @param {number} status @param {string | null} type A proxy's is not JSON. @param {string} text */
function refusal(status, type, text) {
  if (status === 401) {
    session.signedOut = true;
    redraw();
  }
  return new ApiError(status, type === "application/json" ? JSON.parse(text).detail : "");
}

/** What went wrong in the page's language, then in the server's words. @param {unknown} error */
export function explain(error) {
  const key = `error.${error instanceof ApiError && error.status}`;
  return {
    text: t(isKey(key) ? key : "error.other"),
    detail: /** @type {Error} */ (error).message,
  };
}

/** @param {unknown} error */
export function report(error) {
  toast({ ...explain(error), problem: true });
}

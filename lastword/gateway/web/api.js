import { answerTo, bodyOf, Refused, rawAnswerTo } from "./answers.js";
import { note } from "./ui/controls.js";
import { h } from "./ui/dom.js";
import { redraw } from "./ui/draw.js";
import { toast } from "./ui/toasts.js";
import { isKey, t } from "./words/index.js";

const PATIENCE_MS = 30_000;

export const session = { signedOut: false, signIns: 0 };

/** @param {string} method @param {string} path @param {object} [body] @returns {Promise<any>} */
export function call(method, path, body) {
  const answer = answerTo(`/api${path}`, {
    method,
    headers: body ? { "Content-Type": "application/json" } : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  // A link that is refused says nothing of the session.
  return path.startsWith("/sign-in") ? answer : answer.catch(signOutNotice());
}

/** An answer that is not JSON. @param {string} url @returns {Promise<string>} */
export function download(url) {
  return rawAnswerTo(url, { signal: AbortSignal.timeout(PATIENCE_MS) })
    .then(({ status, text }) => (status === 200 ? text : bodyOf(status, text)))
    .catch(signOutNotice());
}

/**
 * `fetch` cannot tell how much of a file has been sent.
 * @param {string} path @param {Blob} file @param {(share: number) => void} onProgress
 * @param {AbortSignal} signal @returns {Promise<void>}
 */
export function send(path, file, onProgress, signal) {
  const request = new XMLHttpRequest();
  const ended = new Promise((resolve) => {
    signal.throwIfAborted();
    request.open("PUT", `/api${path}`);
    request.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 1);
    request.onloadend = resolve;
    signal.onabort = () => request.abort();
    request.send(file);
  });
  return ended.then(() => bodyOf(request.status, request.responseText)).catch(signOutNotice());
}

/** For a call that starts now. Its refusal says nothing of a sign-in that came after it. */
function signOutNotice() {
  const { signIns } = session;
  /** @param {unknown} error @returns {never} */
  return (error) => {
    if (error instanceof Refused && error.status === 401 && signIns === session.signIns) {
      session.signedOut = true;
      redraw();
    }
    throw error;
  };
}

/** What went wrong in the page's language, then in the server's words. @param {unknown} error */
export function explain(error) {
  const key = `error.${error instanceof Refused && error.status}`;
  return {
    text: t(isKey(key) ? key : "error.other"),
    detail: /** @type {Error} */ (error).message,
  };
}

/** @param {unknown} error */
export function explanation(error) {
  const { text, detail } = explain(error);
  const hint = detail && h("span.hint", { lang: "en" }, detail);
  return h("div", { role: "alert" }, note("warning", text, hint));
}

/** @param {unknown} error */
export function report(error) {
  toast({ ...explain(error), problem: true });
}

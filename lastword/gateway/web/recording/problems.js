/**
 * Why recording did not start:
 * @typedef {"insecure_context" | "unsupported_browser" | "microphone_denied" | "microphone_missing"
 *   | "microphone_busy" | "share_cancelled" | "share_has_no_sound"} StartProblem
 *
 * Why it did not start, or stopped by itself. `another_device` may be another tab:
 * @typedef {"microphone_unplugged" | "recorder_failed" | "another_device" | "paused_elsewhere"
 *   | "ended_elsewhere" | "meeting_erased" | "not_allowed" | "page_closed"} StopProblem
 *
 * It goes on all the same. With `storage_full`, unsent audio would not survive a reload:
 * @typedef {"storage_full" | "audio_refused" | "share_stopped" | "signed_out"} Warning
 *
 * @typedef {StartProblem | StopProblem | Warning} ProblemCode
 */

// Firefox has both of the first two, and cuts its WebM in mid-cluster.
const MIME_TYPES = ["audio/ogg;codecs=opus", "audio/webm;codecs=opus", "audio/mp4"];

export class Problem extends Error {
  /** @param {ProblemCode} code */
  constructor(code) {
    super(code);
    this.code = code;
  }
}

/** The format that this browser records in, or "" if it has none that the gateway takes. */
export function mimeType() {
  return MIME_TYPES.find((type) => window.MediaRecorder?.isTypeSupported(type)) ?? "";
}

/** @returns {"insecure_context" | "unsupported_browser" | null} Null if this page can record. */
export function whyNotHere() {
  if (!isSecureContext) return "insecure_context";
  return navigator.mediaDevices && navigator.locks && mimeType() ? null : "unsupported_browser";
}

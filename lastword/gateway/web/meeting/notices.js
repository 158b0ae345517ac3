// The server's notices, in the page's language, each beside what it is about.

/** @import { Meeting, Notice } from "../types.js" */
import { note } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { isKey, t } from "../words/index.js";

const HARMLESS = new Set(["no_speech", "awaiting_chunks", "retrying", "minutes_retrying"]);

/** @param {Notice} notice */
function placeOf({ code }) {
  if (code === "gaps" || code.startsWith("audio_")) return "audio";
  return code.startsWith("minutes_") ? "minutes" : "meeting";
}

/** A newer server's code has no words here yet, and is shown in the server's. @param {Notice} notice */
export function wording({ code, facts, message, hint }) {
  const [key, causeKey] = [`notice.${code}`, `cause.${facts.cause}`];
  if (!isKey(key)) return message;
  const text = t(key, { ...facts, cause: isKey(causeKey) ? t(causeKey) : "" });
  return [text, hint && h("span.hint", { lang: "en" }, hint)];
}

/** @param {Meeting} meeting @param {"meeting" | "minutes"} place */
export function notices(meeting, place) {
  return meeting.notices
    .filter((notice) => placeOf(notice) === place)
    .map((notice) => note(HARMLESS.has(notice.code) ? "info" : "warning", wording(notice)));
}

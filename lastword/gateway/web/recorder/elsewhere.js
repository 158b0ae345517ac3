// Signs of a recording for someone who is looking at another screen, or another tab.

import { h } from "../ui/dom.js";
import { pathOf } from "../ui/router.js";
import { position } from "../words/format.js";
import { t } from "../words/index.js";
import { capturing } from "./recorders.js";

export const recordingSign = () => capturing() && `● ${t("activity.recording")}`;

/** @param {string | undefined} shownMeetingId */
export function recordingLink(shownMeetingId) {
  const recorder = capturing();
  if (!recorder || recorder.meetingId === shownMeetingId) return null;
  const text = `${t("activity.recording")} ${position(recorder.elapsedMs)}`;
  return h("a.badge.in_progress", { href: pathOf(recorder.meetingId) }, text);
}

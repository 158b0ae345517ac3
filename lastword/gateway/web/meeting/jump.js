// Into the transcript and back.

/** @import { OpenMeeting } from "./open-meeting.js" */
import { button } from "../ui/controls.js";
import { redraw, redrawAndFocus } from "../ui/draw.js";
import { t } from "../words/index.js";

/** @param {string} lineId */
export const handleOf = (lineId) => `line-${lineId}`;

export const lineInAddress = () => /^#line-(.+)/.exec(location.hash)?.[1] ?? null;

/**
 * @param {OpenMeeting} open
 * @param {string} lineId
 * @param {{highlighted?: string[], cameFrom?: string}} [how]
 */
export async function jumpTo(open, lineId, { highlighted = [lineId], cameFrom } = {}) {
  open.currentLine = lineId;
  open.highlighted = highlighted;
  open.cameFrom = cameFrom ?? null;
  await redrawAndFocus(handleOf(lineId));
  // Not smoothly: the blocks on the way would take their real heights and move the target.
  document.querySelector(".line.current")?.scrollIntoView({ block: "center" });
}

/** @param {OpenMeeting} open */
export function goBack(open) {
  document.getElementById(open.cameFrom ?? "")?.focus();
  open.cameFrom = null;
  open.highlighted = [];
  redraw();
}

/** For a narrow screen, where the minutes are now far above. @param {OpenMeeting} open */
export function wayBack(open) {
  if (!open.cameFrom) return null;
  return button(t("minutes.back"), () => goBack(open), { icon: "up", class: "primary way-back" });
}

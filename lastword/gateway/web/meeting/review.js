// Confirming is no lock: an edit after it is listed until the meeting is confirmed again.

/** @import { Change, Meeting } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { button, saveEditors } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { redrawAndFocus } from "../ui/draw.js";
import { dayAndTime, position } from "../words/format.js";
import { t } from "../words/index.js";
import { jumpTo } from "./jump.js";
import { withoutIds } from "./names.js";

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function confirmButton(open, meeting) {
  if (meeting.state !== "awaiting_review" || !open.canEdit) return null;
  const confirm = async () =>
    (await saveEditors()) &&
    (!meeting.audio_kept_until || (await askToLoseAudio())) &&
    (await open.change("POST", "/confirm")) &&
    redrawAndFocus("main");
  return button(t("review.confirm"), confirm, { icon: "check", class: "primary" });
}

function askToLoseAudio() {
  const body = h("p", null, t("review.deletesAudio"));
  return ask({ title: t("review.confirmAsk"), body, action: t("review.confirmSure") });
}

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function changeList(open, { changes }) {
  if (!changes.length) return null;
  return h(
    "details.card.changes",
    { open: true },
    h("summary", null, t("review.changes", { count: changes.length })),
    h(
      "ol",
      null,
      changes.map((each) => change(open, each)),
    ),
  );
}

/** @param {OpenMeeting} open @param {Change} change */
function change(open, { at, kind, subject, before, after }) {
  const line = kind.startsWith("segment_") && open.lines.get(subject);
  return h(
    "li",
    null,
    h(
      "div.facts",
      null,
      h("strong", null, t(`change.${kind}`)),
      h("span", null, dayAndTime(at)),
      line && button(position(line.start_ms), () => jumpTo(open, subject), { class: "chip time" }),
    ),
    before && h("del", null, withoutIds(before)),
    before && after && " → ",
    after && h("ins", null, withoutIds(after)),
  );
}

// What became of the audio: whether it is gone, how much was transcribed, and each gap.

/** @import { Meeting } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { willBeKept } from "../disclosure.js";
import { isAtRest } from "../states.js";
import { button, note } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { dayAndTime, duration, percent, position } from "../words/format.js";
import { t } from "../words/index.js";
import { wording } from "./notices.js";
import { timelineLength_ms } from "./timeline.js";

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function audioStatement(open, meeting) {
  const { audio_deleted_at: deletedAt, gaps } = meeting;
  const [overdue, abandoned, aboutGaps] = ["audio_overdue", "audio_abandoned", "gaps"].map((code) =>
    meeting.notices.find((notice) => notice.code === code),
  );
  return h(
    "section.audio",
    { "aria-label": t("audio.title"), class: meeting.audio },
    icon(deletedAt ? "shield" : "clock"),
    h(
      "div",
      null,
      h(
        "p",
        null,
        h("strong", null, fate(meeting)),
        " ",
        meeting.transcript_complete && coverage(meeting),
      ),
      abandoned && h("p", null, wording(abandoned)),
      gaps.length > 0 &&
        h(
          "ul.gaps",
          null,
          gaps.map(({ start_ms, end_ms, cause }) =>
            h(
              "li",
              null,
              h("span.time", null, `${position(start_ms)}–${position(end_ms)}`),
              " ",
              t(`gap.${cause}`, { length: duration(end_ms - start_ms) }),
            ),
          ),
        ),
      !!(aboutGaps?.facts.given_up || aboutGaps?.facts.pending) &&
        h("p.muted", null, wording(aboutGaps)),
      meeting.audio_kept_until &&
        h(
          "div.row",
          null,
          button(t("player.play"), () => open.player.play(0), { icon: "play", class: "small" }),
          open.isOwner &&
            button(t("audio.deleteNow"), () => deleteAudio(open, "audio.deleteWarning"), {
              class: "small quiet",
            }),
        ),
      overdue &&
        note(
          "warning",
          h("p", null, wording(overdue)),
          open.isOwner &&
            button(t("audio.abandon"), () => deleteAudio(open, "audio.abandonWarning"), {
              class: "small",
            }),
        ),
    ),
  );
}

/** @param {Meeting} meeting */
function fate(meeting) {
  const { audio_deleted_at: deletedAt, audio_kept_until: until, keep_audio_s } = meeting;
  if (deletedAt) return t("audio.deleted", { when: dayAndTime(deletedAt) });
  if (until) return t("notice.audio_kept", { until: dayAndTime(until) });
  return keep_audio_s && !isAtRest(meeting) ? willBeKept(keep_audio_s) : t("audio.kept");
}

/** @param {Meeting} meeting */
function coverage(meeting) {
  const length_ms = timelineLength_ms(meeting);
  if (!length_ms) return t("audio.none");
  const count = meeting.gaps.length;
  const mayLackAnEnd = meeting.notices.some(({ code }) => code === "end_unconfirmed");
  if (!count)
    return t(mayLackAnEnd ? "audio.arrived" : "audio.whole", { length: duration(length_ms) });
  const heard_ms = meeting.gaps.reduce(
    (left, gap) => left - (gap.end_ms - gap.start_ms),
    length_ms,
  );
  return t("audio.partly", {
    count,
    heard: duration(Math.max(0, heard_ms)),
    length: duration(length_ms),
    share: percent(Math.max(0, heard_ms) / length_ms),
  });
}

/** @param {OpenMeeting} open @param {import("../words/index.js").Key} warning */
async function deleteAudio(open, warning) {
  const body = h("p", null, t(warning));
  const question = { title: t("audio.abandonAsk"), body, action: t("audio.abandonSure") };
  if (await ask({ ...question, danger: true })) open.change("DELETE", "/audio");
}

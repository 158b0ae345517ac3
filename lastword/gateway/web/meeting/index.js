/** @import { OpenMeeting } from "./open-meeting.js" */
import { explain } from "../api.js";
import { disclosure } from "../disclosure.js";
import { panelBeforeLoading, recorderPanel } from "../recorder/panel.js";
import { capturing } from "../recorder/recorders.js";
import { canRecord, isAtRest } from "../states.js";
import { note } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { t } from "../words/index.js";
import { audioStatement } from "./audio.js";
import { header } from "./header.js";
import { minutes } from "./minutes.js";
import { notices } from "./notices.js";
import { changeList, confirmButton } from "./review.js";
import { speakersPanel } from "./speakers.js";
import { stages } from "./stages.js";
import { timeline } from "./timeline.js";
import { transcript } from "./transcript.js";

/** @param {OpenMeeting} open */
export function meetingScreen(open) {
  const { meeting, problem } = open;
  if (open.isGone) return notFound();
  const trouble = !!problem && note("warning", explain(problem).text, " ", t("error.retrying"));
  if (!meeting) {
    // In the places that they will have, so that a button keeps the focus.
    const children = [null, panelBeforeLoading(open), !capturing() && trouble];
    return h("article.meeting.live", { key: open.id }, ...children);
  }
  const hasEnded = !canRecord(meeting);
  const hasMinutesPane =
    meeting.segments.length > 0 && (isAtRest(meeting) || meeting.state === "summarizing");
  return h(
    "article.meeting",
    { key: open.id, class: !hasEnded && "live" },
    header(open, meeting),
    recorderPanel(open, meeting),
    !hasEnded && disclosure(meeting.keep_audio_s),
    hasEnded && h("div.progress", null, stages(meeting), confirmButton(open, meeting)),
    h(
      "div.stack.notices",
      { role: "status" },
      !capturing() && trouble,
      notices(meeting, "meeting"),
    ),
    changeList(open, meeting),
    speakersPanel(open, meeting),
    hasEnded &&
      h(
        "div.card.overview",
        null,
        timeline(open, meeting),
        audioStatement(open, meeting),
        disclosure(),
      ),
    h("div.panes", null, hasMinutesPane && minutes(open, meeting), transcript(open, meeting)),
    open.player.bar(meeting),
  );
}

function notFound() {
  return h(
    "div.card.stack.alone",
    null,
    h("h1", null, t("meeting.gone")),
    h("p.muted", null, t("meeting.goneWhy")),
    h("a.button", { href: "/" }, t("meeting.all")),
  );
}

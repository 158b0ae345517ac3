// The transcript is one stop for Tab. The arrow keys move between its lines.

/** @import { Meeting, Segment } from "../types.js" */
/** @import { Row } from "./blocks.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { canRecord } from "../states.js";
import { button, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redrawAndFocus } from "../ui/draw.js";
import { duration, position, time } from "../words/format.js";
import { language, t } from "../words/index.js";
import { toggleEvidence } from "./item-editor.js";
import { goBack, handleOf, wayBack } from "./jump.js";
import { editLine, lineEditor } from "./line-editor.js";
import { colourOf, nameOf } from "./names.js";
import { playButton } from "./player.js";
import { findAndReplace } from "./replace.js";

/** @type {Record<string, number | undefined>} */
const STEPS = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity };

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function transcript(open, meeting) {
  const marked = open.draft?.evidence ?? open.highlighted;
  const everywhere = JSON.stringify([
    language,
    meeting.speakers,
    isEditable(open, meeting),
    meeting.audio_kept_until,
    !open.draft,
  ]);
  const blocks = open.blocks.map(({ key, rows, lineIds, content }) => {
    const here = [[open.currentLine], [open.editedLine], [open.player.sounding], marked].map(
      (ids) => ids.filter((id) => lineIds.has(id ?? "")),
    );
    const memo = [content, everywhere, JSON.stringify(here)];
    return h("div.block", { key, memo, style: { "--rows": rows.length } }, () =>
      rows.map((each) => row(open, meeting, each, marked)),
    );
  });
  const captions = meeting.transcript_complete ? [] : open.captions.filter(isNewTo(meeting));
  const isEmpty = !meeting.segments.length && !captions.length;
  const canEdit = isEditable(open, meeting) && !isEmpty;
  const placeholder = meeting.transcript_complete ? "none" : canRecord(meeting) ? "soon" : "coming";
  const classes = [
    canEdit && (open.draft ? "citing" : "editable"),
    meeting.audio_kept_until && "playable",
  ];
  return h(
    "section.card.transcript",
    {
      "aria-labelledby": "transcript",
      class: classes.filter(Boolean).join(" "),
      onkeydown: (/** @type {KeyboardEvent} */ event) => onKey(open, meeting, event),
    },
    h(
      "div.heading",
      null,
      h("h2", { id: "transcript" }, t("transcript.title")),
      canEdit && h("span.muted", null, t(open.draft ? "transcript.citeHint" : "transcript.hint")),
      canEdit &&
        !open.draft &&
        button(t("replace.open"), () => findAndReplace(open), {
          icon: "search",
          class: "small quiet shrinks",
        }),
    ),
    blocks,
    captions.map(({ start_ms, text }) =>
      h("div.line.caption", null, h("span.time", null, position(start_ms)), h("p", null, text)),
    ),
    isEmpty && h("p.empty", null, t(`transcript.${placeholder}`)),
    wayBack(open),
  );
}

/** @param {OpenMeeting} open @param {Meeting} meeting */
const isEditable = (open, meeting) => open.canEdit && meeting.transcript_complete;

/** A stored line replaces the caption whose middle it covers. @param {Meeting} meeting */
function isNewTo({ segments }) {
  return (/** @type {import("../types.js").Caption} */ caption) => {
    const middle_ms = (caption.start_ms + caption.end_ms) / 2;
    return !segments.some((line) => line.start_ms <= middle_ms && middle_ms <= line.end_ms);
  };
}

/** @param {OpenMeeting} open @param {Meeting} meeting @param {Row} row @param {string[]} marked */
function row(open, meeting, row, marked) {
  if ("line" in row) return line(open, meeting, row.line, row.startsTurn, marked);
  const start = h("span.time", null, position(row.start_ms));
  if ("gap" in row) {
    const length = duration(row.gap.end_ms - row.gap.start_ms);
    return h("div.line.gap", null, start, h("p", null, t(`gap.${row.gap.cause}`, { length })));
  }
  const { started_at } = row.run;
  const text = started_at
    ? t("transcript.resumed", { time: time(started_at) })
    : t("transcript.file");
  return h("div.line.break", null, start, h("p", null, text));
}

/**
 * @param {OpenMeeting} open @param {Meeting} meeting @param {Segment} segment
 * @param {boolean} startsTurn @param {string[]} marked
 */
function line(open, meeting, segment, startsTurn, marked) {
  const { id, speaker, text } = segment;
  const [isCurrent, isMarked] = [id === open.currentLine, marked.includes(id)];
  const at = position(segment.start_ms);
  const act = () => (open.draft ? toggleEvidence(open, id) : editLine(open, id));
  const onclick = () => getSelection()?.isCollapsed && act();
  const classes = [
    colourOf(speaker),
    isCurrent && "current",
    isMarked && "marked",
    id === open.player.sounding && "sounding",
  ];
  const canEdit = isEditable(open, meeting);
  // With no button to stop at, the line takes the focus itself.
  const itself = canEdit ? { id: "current-line" } : { id: handleOf(id), tabindex: 0 };
  const handle = {
    id: handleOf(id),
    "aria-describedby": "current-line",
    "aria-pressed": open.draft && String(isMarked),
  };
  return h(
    "div.line",
    { key: `line ${id}`, class: classes.filter(Boolean).join(" ") },
    speaker && startsTurn && h("span.who", null, nameOf(meeting, speaker)),
    meeting.audio_kept_until
      ? playButton(open, segment, { tabindex: isCurrent ? 0 : -1 })
      : h("span.time", null, at),
    id === open.editedLine
      ? lineEditor(open, meeting, segment)
      : [
          h(
            "p",
            {
              ...(isCurrent && itself),
              lang: segment.language,
              onclick: canEdit && onclick,
            },
            text,
            segment.edited && h("span.edited", { lang: language }, t("edited")),
          ),
          isCurrent &&
            canEdit &&
            (open.draft
              ? iconButton(isMarked ? "check" : "plus", t("transcript.cite", { at }), act, handle)
              : iconButton("edit", t("transcript.edit", { at }), act, handle)),
        ],
  );
}

/** @param {OpenMeeting} open @param {Meeting} meeting @param {KeyboardEvent} event */
async function onKey(open, { segments }, event) {
  if (/** @type {Element} */ (event.target).id !== handleOf(open.currentLine ?? "")) return;
  if (event.key === "Escape") return goBack(open);
  const step = STEPS[event.key];
  if (!step) return;
  event.preventDefault();
  const index = segments.findIndex(({ id }) => id === open.currentLine) + step;
  open.currentLine = segments[Math.max(0, Math.min(segments.length - 1, index))].id;
  await redrawAndFocus(handleOf(open.currentLine));
  document.querySelector(".line.current")?.scrollIntoView({ block: "nearest" });
}

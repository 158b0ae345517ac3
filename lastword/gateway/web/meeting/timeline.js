// A picture of the meeting: its runs, who spoke when, and the gaps.

/** @import { Meeting, Stretch } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { duration, position } from "../words/format.js";
import { language, t } from "../words/index.js";
import { jumpTo } from "./jump.js";
import { colourOf, nameOf } from "./names.js";
import { openSpeakers } from "./speakers.js";

const WIDTH = 1000;

/** @param {Meeting} meeting */
export function timelineLength_ms({ runs }) {
  return runs.reduce((sum, run) => sum + run.duration_ms, 0);
}

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function timeline(open, meeting) {
  if (!timelineLength_ms(meeting)) return null;
  const canName = open.canEdit && meeting.speakers.length > 0 && !open.isNamingSpeakers;
  return h(
    "section.timeline",
    { "aria-labelledby": "timeline" },
    h(
      "div.heading",
      null,
      h("h2", { id: "timeline" }, t("timeline.title")),
      canName &&
        button(t("speakers.open"), () => openSpeakers(open), {
          id: "open-speakers",
          icon: "edit",
          class: "small quiet",
        }),
    ),
    h("div.lanes", { memo: [meeting, language] }, () => lanes(open, meeting)),
  );
}

/** @param {OpenMeeting} open @param {Meeting} meeting */
function lanes(open, meeting) {
  const { runs, gaps, segments, speakers } = meeting;
  const length_ms = timelineLength_ms(meeting);

  /** @param {string} label @param {string | null} colour @param {Stretch[]} stretches @param {{apart?: number, thinnest?: number}} [bars] */
  function lane(label, colour, stretches, { apart = 0, thinnest = 0 } = {}) {
    const total_ms = stretches.reduce((sum, each) => sum + each.end_ms - each.start_ms, 0);
    const outlines = stretches.map(({ start_ms, end_ms }) => {
      const [left, right] = [start_ms, end_ms].map((at_ms) => (at_ms / length_ms) * WIDTH);
      const width = Math.max(thinnest, right - left - (end_ms < length_ms ? apart : 0)).toFixed(2);
      return `M${left.toFixed(2)} 0h${width}v1h-${width}z`;
    });
    const picture = { viewBox: `0 0 ${WIDTH} 1`, preserveAspectRatio: "none", onclick };
    return h(
      "div.lane",
      { class: colour },
      h("span.who", null, label),
      h("svg", { ...picture, "aria-hidden": "true" }, h("path", { d: outlines.join("") })),
      h("span.time", null, duration(total_ms)),
    );
  }

  /** @param {MouseEvent & {currentTarget: Element}} event */
  function onclick({ clientX, currentTarget }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    const at_ms = ((clientX - left) / width) * length_ms;
    const line = segments.find(({ end_ms }) => end_ms >= at_ms) ?? segments.at(-1);
    if (line) jumpTo(open, line.id);
  }

  const recorded = runs.map((run) => ({
    start_ms: run.offset_ms,
    end_ms: run.offset_ms + run.duration_ms,
  }));
  const linesOf = (/** @type {string | null} */ id) =>
    segments.filter((line) => line.speaker === id);
  return [
    lane(t("timeline.runs", { count: runs.length }), "runs", recorded, { apart: 5, thinnest: 2 }),
    speakers.map(({ id }) => lane(nameOf(meeting, id), colourOf(id), linesOf(id))),
    linesOf(null).length > 0 && lane(t("timeline.speech"), null, linesOf(null)),
    gaps.length > 0 && lane(t("timeline.gaps"), "lost", gaps, { thinnest: 4 }),
    h(
      "div.axis.time",
      { "aria-hidden": "true" },
      [0, 0.5, 1].map((share) => h("span", null, position(share * length_ms))),
    ),
  ];
}

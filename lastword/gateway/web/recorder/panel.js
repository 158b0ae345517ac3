// Record, Pause, Resume and End, with the timer, the meter and what is safe so far.

/** @import { OpenMeeting } from "../meeting/open-meeting.js" */
/** @import { Recorder } from "../recording/index.js" */
import { canRecord } from "../states.js";
import { button, note } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redrawAndFocus } from "../ui/draw.js";
import { icon } from "../ui/icons.js";
import { duration, position } from "../words/format.js";
import { t } from "../words/index.js";
import { microphoneField, shareField } from "./preferences.js";
import {
  capturing,
  existingRecorder,
  isCapturing,
  record,
  recorderOf,
  unfinished,
} from "./recorders.js";

/** @typedef {Pick<import("../types.js").Meeting, "id" | "state" | "duration_ms" | "runs">} Meeting */

// The chunk in the making and one on its way.
const USUAL_LAG_MS = 4_000;

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function recorderPanel(open, meeting) {
  const recorder = canRecord(meeting) ? recorderOf(meeting) : existingRecorder(meeting.id);
  if (!recorder) return null;
  const isHere = isCapturing(recorder);
  const isOver = recorder.state === "ended" || !canRecord(meeting) || !(open.canEdit || isHere);
  if (!canRecord(meeting) && !isHere && recorder.delivered) {
    return recorder.problem === "ended_elsewhere" && note("info", t("problem.ended_elsewhere"));
  }
  const captioned_ms = open.captions.at(-1)?.end_ms ?? 0;
  const elapsed_ms = isHere
    ? recorder.elapsedMs
    : Math.max(recorder.elapsedMs, meeting.duration_ms, captioned_ms);
  const activity = activityOf(recorder, meeting);
  return [
    h(
      "section.card.recorder",
      { class: activity, "aria-label": t("record.panel") },
      clock(activity, elapsed_ms),
      h("div.gauges", null, isHere && meter(recorder.level), safety(recorder, meeting)),
      !isOver && h("div.row.transport", null, transport(recorder, meeting)),
      h("div.messages", { role: "alert" }, messages(recorder, meeting)),
    ),
    !isOver && !isHere && h("div.options", null, microphoneField(), shareField()),
  ];
}

/** A meeting that cannot be read may still be recording here. @param {OpenMeeting} open */
export function panelBeforeLoading(open) {
  const recorder = existingRecorder(open.id);
  if (!recorder || (!isCapturing(recorder) && recorder.delivered)) return null;
  return recorderPanel(open, { id: open.id, state: "in_progress", duration_ms: 0, runs: [] });
}

/** Being signed out does not stop a recording, so the means to stop it stay. */
export function signedOutPanel() {
  const recorder = unfinished();
  if (!recorder) return null;
  const isHere = isCapturing(recorder);
  const isOver = recorder.state === "ended";
  const activity = isOver ? "ending" : isHere ? "recording" : "paused";
  return h(
    "section.card.recorder",
    { class: activity, "aria-label": t("record.panel") },
    clock(activity, recorder.elapsedMs),
    h("div.gauges", null, isHere && meter(recorder.level)),
    h(
      "div.row.transport",
      null,
      isHere && button(t("record.pause"), () => recorder.pause(), { icon: "pause" }),
      !isOver && endButton(recorder),
    ),
    h(
      "div.messages",
      { role: "alert" },
      note("warning", t(`problem.${recorder.problem ?? "signed_out"}`)),
    ),
  );
}

/** @param {ReturnType<typeof activityOf>} activity @param {number} elapsed_ms */
function clock(activity, elapsed_ms) {
  return h(
    "div.clock",
    null,
    h("span.activity", { role: "status" }, t(`activity.${activity}`)),
    h("span.elapsed", { role: "timer" }, position(elapsed_ms)),
  );
}

/** @param {Recorder} recorder @param {Meeting} meeting */
function activityOf({ state, delivered, latestRun }, meeting) {
  if (state === "ended" || !canRecord(meeting)) return "ending";
  if (state === "starting" || state === "recording" || state === "stopping") return state;
  // For a moment after Pause, the meeting on the screen still has this recorder's run open.
  if (delivered && meeting.runs.some(({ run, open }) => open && run > latestRun))
    return "elsewhere";
  return meeting.runs.length || state === "paused" ? "paused" : "ready";
}

/** @param {Recorder} recorder @param {Meeting} meeting */
function transport(recorder, meeting) {
  const { state } = recorder;
  const isChanging = state === "starting" || state === "stopping";
  const isHere = isCapturing(recorder);
  const isBlocked = isChanging || (!isHere && !!capturing());
  const isFirst = !meeting.runs.length && state !== "paused";
  const toggle = () => isBlocked || (isHere ? recorder.pause() : record(meeting));
  // One element for all three, and never `disabled`, so that it keeps the focus.
  return [
    button(t(isHere ? "record.pause" : isFirst ? "record.start" : "record.resume"), toggle, {
      icon: isHere ? "pause" : "record",
      class: !isHere && "record",
      "aria-disabled": String(isBlocked),
    }),
    endButton(recorder),
  ];
}

/** @param {Recorder} recorder */
function endButton(recorder) {
  async function end() {
    await recorder.end();
    await redrawAndFocus("main");
    scrollTo(0, 0);
  }
  return button(t("record.end"), end, { icon: "end", class: "primary" });
}

/** @param {number} level */
function meter(level) {
  const range = { "aria-label": t("record.level"), "aria-valuenow": Math.round(level * 10) * 10 };
  return h("div.meter", { role: "meter", ...range, style: { "--level": level } });
}

/** @param {Recorder} recorder @param {Meeting} meeting */
function safety(recorder, meeting) {
  const { pendingMs, online, delivered } = recorder;
  const isHere = isCapturing(recorder);
  const safe_ms = isHere ? recorder.safeMs : Math.max(recorder.safeMs, meeting.duration_ms);
  if (!isHere && (!safe_ms || activityOf(recorder, meeting) === "elsewhere") && delivered)
    return null;
  const isBehind = pendingMs > (isHere && online ? USUAL_LAG_MS : 0);
  return h(
    "p.safety",
    { class: isBehind && "behind" },
    icon(isBehind ? "clock" : "check"),
    t(isBehind ? "record.behind" : "record.safe", {
      safe: position(safe_ms),
      pending: duration(pendingMs),
    }),
  );
}

/** @param {Recorder} recorder @param {Meeting} meeting */
function messages(recorder, meeting) {
  const { problem, silent, online, delivered } = recorder;
  const isHere = isCapturing(recorder);
  const takeOver = () => record(meeting, { takeOver: true });
  return [
    problem &&
      note(
        "warning",
        h("p", null, t(`problem.${problem}`)),
        problem === "another_device" && button(t("record.takeOver"), takeOver, { class: "small" }),
      ),
    silent && note("warning", t("record.silent")),
    !online && (isHere || !delivered) && note("info", t("record.offline")),
    !isHere && capturing() && note("info", t("record.busy")),
  ];
}

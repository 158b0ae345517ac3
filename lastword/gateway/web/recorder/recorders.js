// Recorders belong to the tab and not to a screen, so a recording goes on while a person browses.

/** @import { Summary } from "../types.js" */
/** @import { ProblemCode } from "../recording/index.js" */
import { tell } from "../ready.js";
import { belongTo, Recorder, resumeUploads } from "../recording/index.js";
import { redraw } from "../ui/draw.js";
import { meetingInAddress, pathOf } from "../ui/router.js";
import { t } from "../words/index.js";
import { findMicrophones, startOptions } from "./preferences.js";
import { findStranded } from "./stranded.js";

/** @type {Map<string, Recorder>} */
const recorders = new Map();

/** @param {Recorder} recorder */
export const isCapturing = ({ state }) => state === "recording" || state === "stopping";

/** The one that has the microphone. */
export const capturing = () => [...recorders.values()].find(isCapturing);

/** The one that has the microphone, or else one that has something left to send. */
export const unfinished = () => capturing() ?? [...recorders.values()].find((it) => !it.delivered);

/** @param {string} meetingId */
export const existingRecorder = (meetingId) => recorders.get(meetingId);

/** @param {Pick<Summary, "id" | "duration_ms">} meeting */
export function recorderOf({ id, duration_ms }) {
  const existing = recorders.get(id);
  if (existing) return existing;
  const recorder = new Recorder(id, duration_ms);
  recorder.addEventListener("change", redraw);
  recorder.addEventListener("tick", () => document.hidden || redraw());
  watchForProblems(recorder);
  recorders.set(id, recorder);
  return recorder;
}

/** @type {string | undefined} */
let recoveredFor;

/** Delivers or offers what this person's earlier pages left behind. @param {string} personId */
export async function recover(personId) {
  belongTo(personId);
  findStranded();
  if (personId === recoveredFor) return;
  recoveredFor = personId;
  for (const meetingId of await resumeUploads()) warn(meetingId, "page_closed", true);
}

/** @param {Recorder} recorder */
function watchForProblems(recorder) {
  let known = recorder.problem;
  recorder.addEventListener("change", () => {
    const { meetingId, problem, state } = recorder;
    const isNew = problem !== known;
    known = problem;
    if (problem && isNew && isCapturing(recorder)) warn(meetingId, problem, state === "stopping");
  });
}

/**
 * For someone who cannot see the meeting's own panel.
 * @param {string} meetingId @param {ProblemCode} problem @param {boolean} hasStopped
 */
function warn(meetingId, problem, hasStopped) {
  if (!document.hidden && meetingInAddress() === meetingId) return;
  const text = t(hasStopped ? "record.stopped" : "record.trouble");
  tell({ text, detail: t(`problem.${problem}`), href: pathOf(meetingId), problem: true });
}

/** Resolves with whether it is recording. @param {Pick<Summary, "id" | "duration_ms">} meeting */
export async function record(meeting, { takeOver = false } = {}) {
  // Another device may have made the meeting longer since this recorder was made.
  if (recorders.get(meeting.id)?.state === "idle") recorders.delete(meeting.id);
  const isRecording = await recorderOf(meeting).start({ ...startOptions(), takeOver });
  findMicrophones(); // The browser names them only once one is allowed.
  return isRecording;
}

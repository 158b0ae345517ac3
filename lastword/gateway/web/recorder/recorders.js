// Recorders belong to the tab and not to a screen, so a recording goes on while a person browses.

/** @import { Summary } from "../types.js" */
import { Recorder } from "../recording/index.js";
import { redraw } from "../ui/draw.js";
import { findMicrophones, startOptions } from "./preferences.js";

/** @type {Map<string, Recorder>} */
const recorders = new Map();

/** @param {Recorder} recorder */
export const isCapturing = ({ state }) => state === "recording" || state === "stopping";

/** The one that has the microphone. */
export const capturing = () => [...recorders.values()].find(isCapturing);

/** @param {string} meetingId */
export const existingRecorder = (meetingId) => recorders.get(meetingId);

/** @param {Summary} meeting */
export function recorderOf({ id, duration_ms }) {
  const existing = recorders.get(id);
  if (existing) return existing;
  const recorder = new Recorder(id, duration_ms);
  recorder.addEventListener("change", redraw);
  recorder.addEventListener("tick", () => document.hidden || redraw());
  recorders.set(id, recorder);
  return recorder;
}

/** Resolves with whether it is recording. @param {Summary} meeting */
export async function record(meeting, { takeOver = false } = {}) {
  // Another device may have made the meeting longer since this recorder was made.
  if (recorders.get(meeting.id)?.state === "idle") recorders.delete(meeting.id);
  const isRecording = await recorderOf(meeting).start({ ...startOptions(), takeOver });
  findMicrophones(); // The browser names them only once one is allowed.
  return isRecording;
}

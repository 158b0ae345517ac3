/**
 * The recording engine. It has no user interface and no words for people, only codes.
 *
 *     belongTo(person.id);                              // Whose audio to keep, send and offer.
 *     resumeUploads();                                  // On every page load.
 *     const recorder = new Recorder(meeting.id, meeting.duration_ms);
 *     recorder.addEventListener("change", render);      // State, problem, silent, online, delivered.
 *     recorder.addEventListener("tick", renderMeters);  // Level and times, ten times a second.
 *     await recorder.start({ deviceId, shareSound });   // From a click. False: see `problem`.
 *
 *     stranded.addEventListener("change", async () => offer(await stranded.list()));
 *
 * @typedef {import("./problems.js").ProblemCode} ProblemCode
 * @typedef {import("./recorder.js").RecorderState} RecorderState
 * @typedef {import("./stranded.js").StrandedAudio} StrandedAudio
 */

export { forgetMeeting, holdsAudio, resumeUploads } from "./courier.js";
export { canShareSound, listMicrophones } from "./inputs.js";
export { belongTo } from "./journal.js";
export { whyNotHere } from "./problems.js";
export { Recorder } from "./recorder.js";
export { openSocket } from "./server.js";
export { stranded } from "./stranded.js";

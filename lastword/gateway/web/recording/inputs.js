/** Where the sound comes from: a microphone, and for online calls a tab or the whole system. */

import { Problem } from "./problems.js";

/** @type {Record<string, import("./problems.js").ProblemCode>} */
const PROBLEM_OF = {
  NotAllowedError: "microphone_denied",
  SecurityError: "microphone_denied",
  NotFoundError: "microphone_missing",
  OverconstrainedError: "microphone_missing",
  NotSupportedError: "unsupported_browser",
};

/**
 * Empty until the microphone has been allowed once: browsers hide the devices until then.
 * @returns {Promise<{deviceId: string, label: string}[]>}
 */
export async function listMicrophones() {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  return devices
    .filter(({ kind, deviceId }) => kind === "audioinput" && deviceId)
    .map(({ deviceId, label }) => ({ deviceId, label }));
}

/** Phones cannot. Some browsers that can share a screen turn out to share no sound with it. */
export function canShareSound() {
  return Boolean(navigator.mediaDevices?.getDisplayMedia);
}

/**
 * @param {string | undefined} deviceId
 * @param {boolean} withSharedSound
 */
export async function openMicrophone(deviceId, withSharedSound) {
  const audio = {
    deviceId: deviceId ? { exact: deviceId } : undefined,
    channelCount: 1,
    // A call on the loudspeaker is part of the meeting, unless it is already being mixed in.
    echoCancellation: withSharedSound,
    // It is tuned for one voice close by, and takes people across the room for noise.
    noiseSuppression: false,
    autoGainControl: true,
  };
  try {
    return await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    throw new Problem(PROBLEM_OF[/** @type {Error} */ (error).name] ?? "microphone_busy");
  }
}

/** Browsers share sound only along with a picture, which is never recorded. */
export async function openSharedSound() {
  if (!canShareSound()) throw new Problem("share_has_no_sound");
  const options = { video: { frameRate: 1 }, audio: true, systemAudio: "include" };
  const stream = await navigator.mediaDevices.getDisplayMedia(options).catch(() => {
    throw new Problem("share_cancelled");
  });
  if (stream.getAudioTracks().length) return stream;
  release(stream);
  throw new Problem("share_has_no_sound");
}

/** @param {MediaStream | null} stream */
export function release(stream) {
  for (const track of stream?.getTracks() ?? []) track.stop();
}

/**
 * @typedef {"idle" | "starting" | "recording" | "stopping" | "paused" | "ended"} RecorderState
 * @typedef {import("./problems.js").ProblemCode} ProblemCode
 * @typedef {import("./run.js").Run} Run
 *
 * @typedef {object} StartOptions
 * @property {string} [deviceId] From `listMicrophones`. By default, the system's microphone.
 * @property {boolean} [shareSound] Ask for a tab or a screen, and mix its sound in.
 * @property {boolean} [takeOver] After `another_device`: close that device's run, and go on here.
 */

import { Capture } from "./capture.js";
import { Courier } from "./courier.js";
import { stayAwake } from "./guards.js";
import { openMicrophone, openSharedSound, release } from "./inputs.js";
import * as journal from "./journal.js";
import { Problem, whyNotHere } from "./problems.js";

const TICK_MS = 100;
const SILENT_AFTER_MS = 5000;
// The audio is captured meanwhile, so a gateway that takes longer is simply caught up later.
const OPEN_WAIT_MS = 2000;

/**
 * Records one meeting. Fires "change" whenever a property may have changed, but for the level and
 * the running times, for which it fires "tick". Its methods take turns, and work offline.
 */
export class Recorder extends EventTarget {
  /** @type {RecorderState} What this page is doing, which need not be the meeting's state. */
  state = "idle";
  /** The input's loudness, from 0 to 1. */
  level = 0;
  /** Whether nothing at all has been heard for some seconds. */
  silent = false;
  /** @type {ProblemCode | null} */
  #problem = null;
  /** @type {StartOptions} */
  #options = {};
  /** @type {MediaStream | null} Kept over a pause, so that Resume need not ask again. */
  #shared = null;
  /** @type {{run: Run, capture: Capture, over: AbortController} | null} */
  #live = null;
  /** @type {Run | null} */
  #latest = null;
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();
  #heardAtMs = 0;
  #courier;

  /** @param {string} meetingId @param {number} durationMs What the meeting holds so far. */
  constructor(meetingId, durationMs = 0) {
    super();
    this.meetingId = meetingId;
    this.#courier = Courier.of(meetingId);
    this.#courier.safeMs = Math.max(this.#courier.safeMs, durationMs);
    this.#courier.addEventListener("change", () => this.#changed());
  }

  /** @returns {ProblemCode | null} It stands until the next start, or while its cause lasts. */
  get problem() {
    const courier = this.#courier;
    if (this.#problem) return this.#problem;
    if (courier.obstacle?.status === 401) return "signed_out";
    if (courier.storageFull && !this.delivered) return "storage_full";
    if (courier.hasRefusedAudio) return "audio_refused";
    return courier.wasCutShort && this.state === "idle" ? "page_closed" : null;
  }

  /** The gateway's number for the latest run from here, or -1. */
  get latestRun() {
    return this.#latest?.record.index ?? -1;
  }

  /** The whole meeting's length, over all its runs. */
  get elapsedMs() {
    return this.safeMs + this.pendingMs;
  }

  /** How much of the meeting the gateway has acknowledged. */
  get safeMs() {
    return this.#courier.safeMs;
  }

  /** How much is only in this browser. While recording, up to a second or two is normal. */
  get pendingMs() {
    const unfinishedMs = this.#live ? this.#live.capture.elapsedMs - this.#live.run.capturedMs : 0;
    return this.#courier.pendingMs + unfinishedMs;
  }

  /** False while the gateway cannot be reached or cannot store. Recording goes on. */
  get online() {
    return !this.#courier.obstacle;
  }

  /** Whether the gateway has heard everything: each chunk, and the Pause or End. */
  get delivered() {
    return this.#courier.delivered;
  }

  /**
   * Opens the meeting's next run. Call it from a click.
   * @param {StartOptions} options
   * @returns {Promise<boolean>} Whether it is recording. If not, `problem` says why.
   */
  start(options = {}) {
    return this.#inTurn(async () => {
      if (this.state === "idle" || this.state === "paused") await this.#start(options);
      return this.state === "recording";
    });
  }

  /** Starts again, as last time unless told otherwise. @param {StartOptions} options */
  resume(options = {}) {
    return this.start({ ...this.#options, takeOver: false, ...options });
  }

  /** Closes the run and lets go of the microphone. Resolves once the last blob is in hand. */
  pause() {
    return this.#inTurn(() => this.#stop("paused"));
  }

  /** Ends the meeting, from any state. `delivered` tells when the gateway has heard of it. */
  end() {
    void journal.saveEnd(this.meetingId); // Now, as a reload may come before the last blob does.
    return this.#inTurn(async () => {
      await this.#stop("ended", () => this.#courier.end());
      this.#enter("ended");
    });
  }

  /** @param {StartOptions} options */
  async #start(options) {
    const before = this.state;
    this.#options = options;
    this.#problem = null;
    this.#enter("starting");
    try {
      const why = whyNotHere();
      if (why) throw new Problem(why);
      const run = await this.#courier.withLock(() => this.#capture(options), options.takeOver);
      await this.#opening(run);
      if (run.interruption && run.record.index === null) {
        await this.#stop(before, async () => run.abandon());
        throw new Problem(run.interruption);
      }
      this.#enter("recording");
    } catch (error) {
      this.#problem = error instanceof Problem ? error.code : "recorder_failed";
      this.#stopSharing();
      this.#enter(before);
    }
  }

  /** @param {StartOptions} options */
  async #capture({ deviceId, shareSound = false, takeOver = false }) {
    if (!shareSound || !this.#shared?.active) this.#stopSharing();
    if (shareSound) this.#shared ??= await openSharedSound();
    const microphone = await openMicrophone(deviceId, shareSound);
    let capture;
    try {
      capture = new Capture(microphone, this.#shared, (blob, offsetMs) => run.add(blob, offsetMs));
    } catch (error) {
      release(microphone);
      throw error;
    }
    const run = this.#courier.begin(takeOver);
    const over = new AbortController();
    this.#live = { run, capture, over };
    this.#latest = run;

    const failed = () =>
      this.#interrupt(run, capture.unplugged ? "microphone_unplugged" : "recorder_failed");
    void capture.stopped.then(failed);
    microphone.getAudioTracks()[0]?.addEventListener("ended", failed);
    const unshared = () => {
      this.#problem = "share_stopped";
      this.#changed();
    };
    this.#shared?.getAudioTracks()[0]?.addEventListener("ended", unshared, over);

    this.#heardAtMs = performance.now();
    const ticker = setInterval(() => this.#tick(capture), TICK_MS);
    over.signal.addEventListener("abort", () => clearInterval(ticker));
    stayAwake(over.signal);
    return run;
  }

  /** Until the gateway has opened or refused the run, or seems to be away. @param {Run} run */
  #opening(run) {
    const signal = AbortSignal.timeout(OPEN_WAIT_MS);
    return new Promise((resolve) => {
      const answered = () => run.record.index !== null || run.interruption || !this.online;
      this.#courier.addEventListener("change", () => answered() && resolve(null), { signal });
      signal.onabort = resolve;
    });
  }

  /**
   * @param {RecorderState} next
   * @param {() => Promise<void>} [beforeClosing] Between the last blob and the run's closing.
   */
  async #stop(next, beforeClosing) {
    const live = this.#live;
    if (!live) return beforeClosing?.();
    this.#enter("stopping");
    await live.capture.stop();
    live.over.abort();
    this.#live = null;
    this.level = 0;
    this.silent = false;
    await beforeClosing?.();
    live.run.complete();
    this.#enter(next);
    this.#courier.notify();
  }

  /** Stops a run that nobody here asked to stop. @param {Run} run @param {ProblemCode} why */
  #interrupt(run, why) {
    void this.#inTurn(async () => {
      if (this.#live?.run !== run) return;
      this.#problem = why;
      await this.#stop(why === "ended_elsewhere" || why === "meeting_erased" ? "ended" : "paused");
    });
  }

  /** @param {Capture} capture */
  #tick(capture) {
    const level = capture.level();
    if (level !== 0) this.#heardAtMs = performance.now();
    this.level = level ?? 0;
    this.dispatchEvent(new Event("tick"));
    const silent = performance.now() - this.#heardAtMs > SILENT_AFTER_MS;
    if (silent === this.silent) return;
    this.silent = silent;
    this.#changed();
  }

  #stopSharing() {
    release(this.#shared);
    this.#shared = null;
  }

  /** @param {RecorderState} state */
  #enter(state) {
    this.state = state;
    if (state === "ended") this.#stopSharing();
    this.#changed();
  }

  #changed() {
    const run = this.#live?.run;
    if (run?.interruption && this.state === "recording") this.#interrupt(run, run.interruption);
    this.dispatchEvent(new Event("change"));
  }

  /** @template T @param {() => Promise<T>} action */
  #inTurn(action) {
    const result = this.#turn.then(action);
    this.#turn = result.catch(() => {});
    return result;
  }
}

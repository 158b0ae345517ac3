/**
 * Delivers one meeting's runs in order, and then its End, however long the gateway is away.
 * A Web Lock makes one tab at a time the meeting's courier, and a tab that dies lets go of it.
 */

import { Refused } from "../answers.js";
import { warnBeforeLeaving } from "./guards.js";
import * as journal from "./journal.js";
import { mimeType, Problem } from "./problems.js";
import { Run } from "./run.js";
import { call } from "./server.js";
import { stranded } from "./stranded.js";
import { Bell, sleep } from "./waiting.js";

const LOCK_WAIT_MS = 3000;
const FREE_LOCK_WAIT_MS = 250;
const HAND_OVER_WAIT_MS = 15_000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 3000;

/** @type {Map<string, Courier>} */
const couriers = new Map();

/**
 * Delivers what earlier pages left behind, for every meeting. Call it on every page load.
 * Resolves when all is delivered or stranded, which waits for any tab that is still recording.
 * @returns {Promise<string[]>} The meetings whose recording was cut short along with its page.
 */
export async function resumeUploads() {
  const unsent = (await journal.runs()).filter((run) => !run.stranded);
  const meetingIds = new Set([...unsent.map((run) => run.meetingId), ...(await journal.ends())]);
  await Promise.all([...meetingIds].map((id) => Courier.of(id).deliver()));
  return [...meetingIds].filter((id) => Courier.of(id).wasCutShort);
}

/** Whether any tab has left audio in this browser, stranded or still to be sent. */
export async function holdsAudio() {
  return (await journal.runs()).length > 0;
}

/** Drops what this browser holds of a meeting that was erased from it. @param {string} meetingId */
export async function forgetMeeting(meetingId) {
  const courier = Courier.of(meetingId);
  courier.abandon();
  await Promise.all([journal.forgetEnd(meetingId), stranded.discardMeeting(meetingId)]);
  // A step that was under way, here or in another tab, can still strand audio.
  await courier.deliver();
  await stranded.discardMeeting(meetingId);
}

/** Fires "change" after anything that it does. */
export class Courier extends EventTarget {
  /** How much of the meeting the gateway has. */
  safeMs = 0;
  storageFull = false;
  /** @type {Refused | null} Why the latest step failed. */
  obstacle = null;
  ending = false;
  /** Whether the latest run's page went away while it was recording. */
  wasCutShort = false;
  /** @type {Run[]} */
  #runs = [];
  #holds = 0;
  #bell = new Bell();
  /** @type {{locked: Promise<boolean>, done: Promise<void>} | null} */
  #shift = null;
  #meetingId;

  /** @param {string} meetingId */
  static of(meetingId) {
    const courier = couriers.get(meetingId) ?? new Courier(meetingId);
    couriers.set(meetingId, courier);
    return courier;
  }

  /** @param {string} meetingId */
  constructor(meetingId) {
    super();
    this.#meetingId = meetingId;
  }

  get pendingMs() {
    return this.#runs.reduce((sum, run) => sum + run.pendingMs, 0);
  }

  get hasRefusedAudio() {
    return this.#runs.some((run) => run.hasRefusedAudio);
  }

  get delivered() {
    return !this.#runs.length && !this.ending;
  }

  deliver() {
    return this.#work().done;
  }

  /**
   * Does something that only the meeting's courier may do.
   * @template T
   * @param {() => Promise<T>} action
   * @param {boolean} takeOver Whether to make a tab that is recording let go.
   * @throws {Problem} If another tab is the courier.
   */
  async withLock(action, takeOver = false) {
    this.#holds++;
    try {
      const locked = await (takeOver ? this.#takeLock() : this.#locked(LOCK_WAIT_MS));
      if (!locked) throw new Problem("another_device");
      return await action();
    } finally {
      this.#holds--;
      this.notify();
    }
  }

  /** Queues the next run. Needs the lock. @param {boolean} takeOver */
  begin(takeOver) {
    const run = new Run(this, {
      id: crypto.randomUUID(),
      meetingId: this.#meetingId,
      mimeType: mimeType(),
      startedAt: Date.now(),
      index: null,
      askedFor: null,
      lastSeq: -1,
      capturing: true,
      header: new Uint8Array(),
      headerSeq: 0,
      stranded: null,
    });
    this.wasCutShort = false;
    run.takeOver = takeOver;
    this.#runs.push(run);
    this.notify();
    return run;
  }

  /** Ends the meeting after the runs that are queued, even if this page does not live to. */
  async end() {
    this.ending = true;
    await journal.saveEnd(this.#meetingId);
    const locked = await this.#locked(LOCK_WAIT_MS);
    // Another tab is recording. It flushes and lets go when the gateway tells it of the End.
    if (!locked) await this.meeting("POST", "/end").catch(() => {});
    this.notify();
  }

  abandon() {
    for (const run of this.#runs) run.abandon();
    this.ending = false;
    this.notify();
  }

  /** @param {Run} run */
  endsWith(run) {
    return this.ending && this.#runs.at(-1) === run;
  }

  /**
   * A call that answers with the meeting.
   * @param {string} method @param {string} path @param {object} [body]
   * @returns {Promise<{state: string, runs: {run: number, open: boolean, duration_ms: number}[]}>}
   */
  async meeting(method, path, body) {
    const meeting = await call(method, `/${this.#meetingId}${path}`, body);
    this.safeMs = meeting.duration_ms;
    return meeting;
  }

  /** There is new work, or news. */
  notify() {
    this.#bell.ring();
    this.#announce();
  }

  #announce() {
    warnBeforeLeaving(this, this.#runs.length > 0);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {number} waitMs */
  #locked(waitMs) {
    return Promise.race([this.#work().locked, sleep(waitMs)]);
  }

  /** A tab whose run is closed flushes, and then lets go. */
  async #takeLock() {
    if (await this.#locked(FREE_LOCK_WAIT_MS)) return true;
    try {
      const latest = (await this.meeting("GET", "")).runs.at(-1);
      if (latest?.open) await this.meeting("POST", `/runs/${latest.run}/close`);
    } catch {
      return false; // Without the gateway, the other tab hears nothing and records on.
    }
    return this.#locked(HAND_OVER_WAIT_MS);
  }

  #work() {
    if (this.#shift) return this.#shift;
    /** @type {(locked: boolean) => void} */
    let onLocked;
    const locked = new Promise((resolve) => (onLocked = resolve));
    const done = exclusively(`lastword-recording-${this.#meetingId}`, async () => {
      await this.#recover().catch(reportError);
      onLocked(true);
      for (let retryMs = FIRST_RETRY_MS; !this.delivered || this.#holds; ) {
        const succeeded = await this.#attempt();
        if (!succeeded) await sleep(retryMs * (0.5 + Math.random() / 2));
        retryMs = succeeded ? FIRST_RETRY_MS : Math.min(2 * retryMs, LAST_RETRY_MS);
      }
      this.#shift = null;
    });
    this.#shift = { locked, done };
    return this.#shift;
  }

  /** Whoever recorded these is gone, or the lock would not have been free. */
  async #recover() {
    for (const record of await journal.runs()) {
      if (record.meetingId !== this.#meetingId || record.stranded) continue;
      this.wasCutShort = record.capturing;
      record.capturing = false;
      this.#runs.push(new Run(this, record, await journal.chunks(record.id)));
    }
    if ((await journal.ends()).includes(this.#meetingId)) this.ending = true;
    if (this.ending) this.wasCutShort = false;
    this.#announce();
  }

  async #attempt() {
    try {
      if (await this.#step()) this.obstacle = null;
      else await this.#bell.wait();
      return true;
    } catch (error) {
      if (error instanceof Refused) this.obstacle = error;
      else reportError(error);
      return false;
    } finally {
      this.#announce();
    }
  }

  /** Whether there was anything to do. */
  async #step() {
    const [run] = this.#runs;
    if (run) {
      const outcome = await run.step();
      if (outcome === "done") this.#runs.shift();
      return outcome !== "idle";
    }
    if (!this.ending) return false;
    await this.meeting("POST", "/end").catch((error) => {
      if (error.status !== 403 && error.status !== 404) throw error;
    });
    await journal.forgetEnd(this.#meetingId);
    this.ending = false;
    return true;
  }
}

/**
 * A page with no locks cannot record, so it has nothing to guard. It can still end a meeting.
 * @param {string} name @param {() => Promise<void>} action
 */
async function exclusively(name, action) {
  await (navigator.locks?.request(name, action) ?? action());
}

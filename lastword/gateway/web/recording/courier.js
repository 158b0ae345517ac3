/**
 * Delivers one meeting's runs in order, and then its End, however long the gateway is away.
 * A Web Lock makes one tab at a time the meeting's courier, and a tab that dies lets go of it.
 */

import { warnBeforeLeaving } from "./guards.js";
import * as journal from "./journal.js";
import { mimeType, Problem } from "./problems.js";
import { Run } from "./run.js";
import { call, Refused } from "./server.js";
import { Bell, sleep } from "./waiting.js";

const LOCK_WAIT_MS = 3000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 3000;

/** @type {Map<string, Courier>} */
const couriers = new Map();

/**
 * Delivers what earlier pages left behind, for every meeting. Call it on every page load.
 * Resolves when all is delivered or stranded, which waits for any tab that is still recording.
 */
export async function resumeUploads() {
  const unsent = (await journal.runs()).filter((run) => !run.stranded);
  const meetingIds = new Set([...unsent.map((run) => run.meetingId), ...(await journal.ends())]);
  await Promise.all([...meetingIds].map((id) => Courier.of(id).deliver()));
}

/** Fires "change" after anything that it does. */
export class Courier extends EventTarget {
  /** How much of the meeting the gateway has. */
  safeMs = 0;
  storageFull = false;
  /** @type {Refused | null} Why the latest step failed. */
  obstacle = null;
  ending = false;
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
   * @throws {Problem} If another tab is the courier.
   */
  async withLock(action) {
    this.#holds++;
    try {
      const locked = await Promise.race([this.#work().locked, sleep(LOCK_WAIT_MS)]);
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
      header: new Uint8Array(),
      headerSeq: 0,
      stranded: null,
    });
    run.capturing = true;
    run.takeOver = takeOver;
    this.#runs.push(run);
    this.notify();
    return run;
  }

  /** Ends the meeting after the runs that are queued, even if this page does not live to. */
  async end() {
    this.ending = true;
    await journal.saveEnd(this.#meetingId);
    const locked = await Promise.race([this.#work().locked, sleep(LOCK_WAIT_MS)]);
    // Another tab is recording. It flushes and lets go when the gateway tells it of the End.
    if (!locked) await this.meeting("POST", "/end").catch(() => {});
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
      this.#runs.push(new Run(this, record, await journal.chunks(record.id)));
    }
    if ((await journal.ends()).includes(this.#meetingId)) this.ending = true;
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
      if (error.status !== 404) throw error;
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

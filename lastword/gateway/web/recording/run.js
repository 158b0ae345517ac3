/**
 * A run on its way to the gateway: opened, sent, and closed by naming its last chunk.
 * Each step is safe to repeat, so any of them may fail or be cut short by a reload.
 *
 * @typedef {import("./journal.js").Chunk} Chunk
 * @typedef {import("./journal.js").RunRecord} RunRecord
 * @typedef {import("./journal.js").StrandReason} StrandReason
 */

import { Refused } from "../answers.js";
import { headerLength } from "./containers.js";
import * as journal from "./journal.js";
import { hasEnded, Link, STORED } from "./link.js";
import { call, isPassing } from "./server.js";
import { stranded } from "./stranded.js";
import { sleep } from "./waiting.js";

const CHUNKS_IN_FLIGHT = 16;
const TRIES_PER_CHUNK = 3;
const REFUSED_RETRY_MS = 1000;

/** @type {Record<number, StrandReason | undefined>} A meeting that is no longer shared is a 404. */
const FINAL = { 403: "not_allowed", 404: "meeting_erased", 410: "ended_elsewhere" };

export class Run {
  /** Whether to close a run that another device has open. */
  takeOver = false;
  /** @type {import("./problems.js").StopProblem | null} Why its recorder must stop. */
  interruption = null;
  /** @type {StrandReason | null} Why the gateway will take no more of it. */
  #lost = null;
  #named = false;
  /** @type {Map<Chunk, number>} Unacknowledged chunks, and how often each was refused. */
  #chunks;
  /** @type {Link | null} */
  #link = null;
  #courier;
  #path;

  /**
   * @param {import("./courier.js").Courier} courier
   * @param {RunRecord} record
   * @param {Chunk[]} chunks
   */
  constructor(courier, record, chunks = []) {
    this.record = record;
    this.capturedMs = 0;
    this.#courier = courier;
    this.#chunks = new Map(chunks.map((chunk) => [chunk, 0]));
    this.#path = `/${record.meetingId}`;
  }

  get pendingMs() {
    return [...this.#chunks.keys()].reduce((sum, chunk) => sum + chunk.lengthMs, 0);
  }

  /** Whether a chunk has used up its tries. */
  get hasRefusedAudio() {
    return [...this.#chunks.values()].some((refusals) => refusals >= TRIES_PER_CHUNK);
  }

  /** @param {Blob} blob @param {number} offsetMs */
  add(blob, offsetMs) {
    const seq = ++this.record.lastSeq;
    const lengthMs = offsetMs - this.capturedMs;
    const chunk = { runId: this.record.id, seq, blob, offsetMs, lengthMs };
    this.capturedMs = offsetMs;
    this.#chunks.set(chunk, 0);
    void this.#save([chunk]);
    this.#courier.notify();
  }

  /** Its recorder has added the last chunk. */
  complete() {
    this.record.capturing = false;
    void this.#save();
  }

  /** Forgets audio that nobody wants: a refused start's, or that of a meeting erased from here. */
  abandon() {
    this.#chunks.clear();
    if (!this.#lost) this.#lose("meeting_erased");
  }

  /**
   * @returns {Promise<"more" | "idle" | "done">}
   * @throws {Refused} If the step should be tried again after a while.
   */
  async step() {
    if (this.#lost || (this.#named && !this.#sendable().length)) {
      if (this.record.capturing) return "idle";
      await this.#finish();
      return "done";
    }
    const [index, batch] = [this.record.index, this.#sendable()];
    // Naming the last chunk turns the gateway's few seconds of grace into a wait for all of them.
    const mustName = !this.record.capturing && !this.#named && (this.interruption || !batch.length);
    try {
      if (index === null) await this.#open();
      else if (mustName) await this.#close(index);
      else if (batch.length) await this.#send(index, batch);
      else return "idle";
    } catch (error) {
      if (!(error instanceof Refused) || isPassing(error.status)) throw error;
      this.#lose(FINAL[error.status] ?? "refused");
    }
    return "more";
  }

  async #open() {
    const meeting = await this.#courier.meeting("GET", "");
    const latest = meeting.runs.at(-1);
    if (latest && latest.run === this.record.askedFor && !latest.duration_ms) {
      return this.#opened(latest.run); // It did open, and the answer was lost.
    }
    if (hasEnded(meeting)) return this.#lose("ended_elsewhere");
    if (latest?.open && !this.takeOver) return this.#lose("another_device");
    if (latest?.open) await call("POST", `${this.#path}/runs/${latest.run}/close`);

    this.record.askedFor = meeting.runs.length;
    await this.#save();
    try {
      const opened = await call("POST", `${this.#path}/runs`, {
        mime_type: this.record.mimeType,
        age_ms: Math.max(0, Date.now() - this.record.startedAt),
      });
      await this.#opened(opened.run);
    } catch (error) {
      if (!(error instanceof Refused && error.status === 409)) throw error;
      this.#lose("another_device");
    }
  }

  /** @param {number} index */
  async #opened(index) {
    this.record.index = index;
    await this.#save();
  }

  /** @param {number} index @param {Chunk[]} batch */
  async #send(index, batch) {
    this.#link ??= new Link(this.record.meetingId, index, (ended) => {
      this.interruption = ended ? "ended_elsewhere" : "paused_elsewhere";
      this.#courier.notify();
    });
    const statuses = await this.#link.send(batch);
    for (const [n, chunk] of batch.entries()) {
      const status = statuses[n];
      const reason = FINAL[status];
      if (status === STORED) await this.#acknowledged(chunk);
      else if (reason) this.#lose(reason);
      else if (!isPassing(status)) this.#chunks.set(chunk, (this.#chunks.get(chunk) ?? 0) + 1);
    }
    if (this.#lost) return;
    const outage = statuses.find(isPassing);
    if (outage !== undefined) throw new Refused(outage);
    if (statuses.some((status) => status !== STORED)) await sleep(REFUSED_RETRY_MS);
  }

  /** @param {Chunk} chunk */
  async #acknowledged(chunk) {
    const { record } = this;
    if (chunk.seq === record.headerSeq) {
      const bytes = new Uint8Array(await new Blob([record.header, chunk.blob]).arrayBuffer());
      const length = headerLength(record.mimeType, bytes);
      record.header = bytes.slice(0, length ?? bytes.length);
      record.headerSeq = length === null ? chunk.seq + 1 : null;
      await this.#save();
    }
    this.#chunks.delete(chunk);
    this.#courier.safeMs += chunk.lengthMs;
    void journal.forgetChunk(chunk);
  }

  /** @param {number} index */
  async #close(index) {
    // An End names a chunk of whichever run is the latest, so that must still be this one.
    const ends =
      this.#courier.endsWith(this) &&
      (await this.#courier.meeting("GET", "")).runs.length === index + 1;
    const path = ends ? "/end" : `/runs/${index}/close`;
    await this.#courier.meeting("POST", path, { last_seq: this.record.lastSeq });
    this.#named = true;
  }

  async #finish() {
    this.#link?.close();
    if (!this.#chunks.size) return void (await journal.forgetRun(this.record.id));
    this.record.stranded = this.#lost ?? "refused";
    await stranded.keep(this.record, [...this.#chunks.keys()]);
  }

  /** @param {StrandReason} reason */
  #lose(reason) {
    this.#lost = reason;
    this.interruption = reason === "refused" ? "recorder_failed" : reason;
  }

  #sendable() {
    const batch = [];
    for (const [chunk, refusals] of this.#chunks) {
      if (refusals < TRIES_PER_CHUNK && batch.push(chunk) === CHUNKS_IN_FLIGHT) break;
    }
    return batch;
  }

  /** @param {Chunk[]} [chunks] */
  async #save(chunks) {
    const saved = await journal.save(this.record, chunks);
    if (chunks) this.#courier.storageFull = !saved;
  }
}

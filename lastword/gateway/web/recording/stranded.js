/**
 * Audio that the gateway can no longer take. It stays in this browser until its owner decides.
 *
 * @typedef {object} StrandedAudio
 * @property {string} id
 * @property {string} meetingId The meeting that it was meant for.
 * @property {Date} recordedAt
 * @property {number} durationMs
 * @property {import("./journal.js").StrandReason} reason
 *
 * @typedef {import("./journal.js").Chunk} Chunk
 * @typedef {import("./journal.js").RunRecord} RunRecord
 */

import { playable } from "./containers.js";
import { warnBeforeLeaving } from "./guards.js";
import * as journal from "./journal.js";
import { call } from "./server.js";

const DOWNLOAD_START_MS = 60_000;

/** Fires "change" when the list does, in any tab. */
class Stranded extends EventTarget {
  /** @type {Map<string, {run: RunRecord, chunks: Chunk[]}>} What IndexedDB had no room for. */
  #unsaved = new Map();
  #tabs = new BroadcastChannel("lastword-stranded");

  constructor() {
    super();
    this.#tabs.onmessage = () => this.dispatchEvent(new Event("change"));
  }

  /** @returns {Promise<StrandedAudio[]>} */
  async list() {
    return (await this.#all()).map(({ run, chunks }) => ({
      id: run.id,
      meetingId: run.meetingId,
      recordedAt: new Date(run.startedAt + (chunks[0]?.offsetMs ?? 0)),
      durationMs: chunks.reduce((sum, chunk) => sum + chunk.lengthMs, 0),
      reason: run.stranded ?? "refused",
    }));
  }

  /**
   * Saves a playable file. The audio stays, since a page cannot tell that a download arrived.
   * @param {string} id
   * @param {string} name Without an extension.
   */
  async download(id, name = "lastword") {
    const file = await this.#file(id);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(file);
    link.download = `${name}.${file.type.replace("audio/", "").replace("mp4", "m4a")}`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_START_MS);
  }

  /**
   * Forgets the audio once the gateway has it. If it throws, the audio is still here.
   * @param {string} id
   * @param {{title?: string, language?: string | null}} fields Of the new meeting.
   * @returns {Promise<string>} The new meeting's id.
   */
  async uploadAsNewMeeting(id, fields = {}) {
    const file = await this.#file(id);
    const meeting = await call("POST", "", fields);
    try {
      await call("PUT", `/${meeting.id}/upload`, file, null);
    } catch (error) {
      await call("DELETE", `/${meeting.id}`).catch(() => {});
      throw error;
    }
    await this.discard(id);
    return meeting.id;
  }

  /** @param {string} id */
  async discard(id) {
    await journal.forgetRun(id);
    this.#unsaved.delete(id);
    this.#changed();
  }

  /** All of a meeting's audio, stranded yet or not. @param {string} meetingId */
  async discardMeeting(meetingId) {
    const unsaved = [...this.#unsaved.values()].map(({ run }) => run);
    for (const run of [...(await journal.runs()), ...unsaved]) {
      if (run.meetingId === meetingId) await this.discard(run.id);
    }
  }

  /** For the engine's own use. @param {RunRecord} run @param {Chunk[]} chunks */
  async keep(run, chunks) {
    const saved = new Set((await journal.chunks(run.id)).map((chunk) => chunk.seq));
    const missing = chunks.filter((chunk) => !saved.has(chunk.seq));
    if (!(await journal.save(run, missing))) this.#unsaved.set(run.id, { run, chunks });
    this.#changed();
  }

  async #all() {
    const runs = (await journal.runs()).filter((run) => run.stranded);
    const saved = runs.map(async (run) => ({ run, chunks: await journal.chunks(run.id) }));
    const unsaved = [...this.#unsaved.values()].filter(({ run }) => journal.isOwn(run));
    return [...(await Promise.all(saved)), ...unsaved];
  }

  /** @param {string} id */
  async #file(id) {
    const audio = (await this.#all()).find(({ run }) => run.id === id);
    if (!audio) throw new RangeError("There is no such stranded audio.");
    return playable(audio.run, audio.chunks);
  }

  #changed() {
    warnBeforeLeaving(this, this.#unsaved.size > 0);
    this.#tabs.postMessage(null);
    this.dispatchEvent(new Event("change"));
  }
}

export const stranded = new Stranded();

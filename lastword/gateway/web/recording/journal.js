/**
 * IndexedDB's copy of what the gateway has yet to hear: runs, their chunks, and Ends.
 * A write that fails resolves to false. The tab's own copy then carries the recording.
 *
 * @typedef {object} RunRecord
 * @property {string} id This browser's name for the run.
 * @property {string} meetingId
 * @property {string | null} [person] Who recorded it. Set when it is first saved.
 * @property {string} mimeType
 * @property {number} startedAt
 * @property {number | null} index The gateway's number for it, once it is open.
 * @property {number | null} askedFor The number it would have, if an unanswered call opened it.
 * @property {number} lastSeq
 * @property {boolean} capturing Whether its recorder may still add chunks.
 * @property {Uint8Array<ArrayBuffer>} header Holds no audio. Makes later chunks playable.
 * @property {number | null} headerSeq The chunk in which the header goes on, until it is whole.
 * @property {StrandReason | null} stranded
 *
 * @typedef {"ended_elsewhere" | "meeting_erased" | "another_device" | "not_allowed"
 *   | "refused"} StrandReason
 * @typedef {{runId: string, seq: number, blob: Blob, offsetMs: number, lengthMs: number}} Chunk
 */

const STORES = { runs: "id", chunks: ["runId", "seq"], ends: "meetingId" };

/** @type {Promise<IDBDatabase> | null} */
let database = null;

/** @type {string | null} People can share a browser, and each is shown only their own. */
let person = null;

/** @param {string} personId */
export function belongTo(personId) {
  person = personId;
}

/** @param {{person?: string | null}} record */
export const isOwn = (record) => record.person === person;

/** @param {RunRecord} run @param {Chunk[]} chunks */
export function save(run, chunks = []) {
  run.person ??= person;
  return write((store) => {
    store("runs").put(run);
    for (const chunk of chunks) store("chunks").put(chunk);
  });
}

/** @param {Chunk} chunk */
export function forgetChunk({ runId, seq }) {
  return write((store) => store("chunks").delete([runId, seq]));
}

/** @param {string} runId */
export function forgetRun(runId) {
  return write((store) => {
    store("runs").delete(runId);
    store("chunks").delete(chunksOfRun(runId));
  });
}

/** @param {string} meetingId */
export function saveEnd(meetingId) {
  return write((store) => store("ends").put({ meetingId, person }));
}

/** @param {string} meetingId */
export function forgetEnd(meetingId) {
  return write((store) => store("ends").delete(meetingId));
}

/** @returns {Promise<RunRecord[]>} Oldest first. */
export async function runs() {
  return (await read("runs")).filter(isOwn).sort((a, b) => a.startedAt - b.startedAt);
}

/** @param {string} runId @returns {Promise<Chunk[]>} */
export function chunks(runId) {
  return read("chunks", chunksOfRun(runId));
}

/** @returns {Promise<string[]>} The meetings that are to be ended. */
export async function ends() {
  return (await read("ends")).filter(isOwn).map((end) => end.meetingId);
}

/** @param {string} runId */
function chunksOfRun(runId) {
  return IDBKeyRange.bound([runId, 0], [runId, Infinity]);
}

/** @param {(store: (name: keyof typeof STORES) => IDBObjectStore) => unknown} change */
async function write(change) {
  try {
    const names = Object.keys(STORES);
    const transaction = (await open()).transaction(names, "readwrite", { durability: "strict" });
    change((name) => transaction.objectStore(name));
    transaction.commit(); // Otherwise it waits for a turn that a closing page may not get.
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = reject;
    });
    return true;
  } catch {
    return false;
  }
}

/** @param {keyof typeof STORES} name @param {IDBKeyRange} [range] @returns {Promise<any[]>} */
async function read(name, range) {
  // Where IndexedDB is turned off, nothing was ever saved.
  const db = await open().catch(() => null);
  return db ? answer(db.transaction(name).objectStore(name).getAll(range)) : [];
}

function open() {
  database ??= connect();
  return database;
}

async function connect() {
  const request = indexedDB.open("lastword-recording", 1);
  request.onupgradeneeded = () => {
    for (const [name, keyPath] of Object.entries(STORES)) {
      request.result.createObjectStore(name, { keyPath });
    }
  };
  const db = await answer(request);
  db.onclose = () => (database = null); // As when the site's data is cleared.
  return db;
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function answer(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Just enough of WebM, Ogg and MP4 to make a playable file of a run's later chunks. */

const CLUSTER = [0x1f, 0x43, 0xb6, 0x75];
const BLOCK = 0xa3;
const CLUSTER_WITHIN_BYTES = 256 * 1024;

/**
 * Where the audio begins in a run's first bytes, or null if they hold none yet.
 * @param {string} mimeType @param {Uint8Array} bytes
 */
export function headerLength(mimeType, bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (mimeType.includes("webm")) return find(bytes, CLUSTER);
  return mimeType.includes("ogg") ? firstAudioPage(view, bytes) : firstFragment(view);
}

/**
 * @param {import("./journal.js").RunRecord} run
 * @param {import("./journal.js").Chunk[]} chunks In order.
 */
export async function playable(run, chunks) {
  /** @type {Blob[][]} Chunks that follow each other. */
  const stretches = [];
  for (const [n, { seq, blob }] of chunks.entries()) {
    if (chunks[n - 1]?.seq !== seq - 1) stretches.push([]);
    stretches.at(-1)?.push(blob);
  }
  const parts = stretches.map(async (blobs, n) => {
    const stretch = new Blob(blobs);
    if (!run.mimeType.includes("webm")) return stretch; // Cut between pages or fragments.
    const continuesHeader = n === 0 && chunks[0].seq === run.headerSeq;
    return withoutLooseByte(continuesHeader ? stretch : await fromFirstCluster(stretch));
  });
  return new Blob([run.header, ...(await Promise.all(parts))], {
    type: run.mimeType.split(";")[0],
  });
}

/**
 * Chromium cuts one byte into an element: a cluster, or the 60 ms block that ends one.
 * @param {Blob} stretch
 */
async function fromFirstCluster(stretch) {
  const start = new Uint8Array(await stretch.slice(0, CLUSTER_WITHIN_BYTES).arrayBuffer());
  const at = find(start, CLUSTER.slice(1)) ?? start.length;
  return new Blob([new Uint8Array(CLUSTER.slice(0, 1)), stretch.slice(at)]);
}

/** That one byte would swallow what follows, or make the file look cut short. @param {Blob} stretch */
async function withoutLooseByte(stretch) {
  const [last] = new Uint8Array(await stretch.slice(-1).arrayBuffer());
  return last === BLOCK || last === CLUSTER[0] ? stretch.slice(0, -1) : stretch;
}

/** Ogg's header pages are those at position 0. @param {DataView} view @param {Uint8Array} bytes */
function firstAudioPage(view, bytes) {
  for (let at = 0; at + 27 <= bytes.length; ) {
    if (view.getBigInt64(at + 6, true) > 0) return at;
    const sizes = bytes.subarray(at + 27, at + 27 + view.getUint8(at + 26));
    at += 27 + sizes.length + sizes.reduce((sum, size) => sum + size, 0);
  }
  return null;
}

/** @param {DataView} view */
function firstFragment(view) {
  const MOOF = 0x6d6f6f66;
  for (let at = 0; at + 8 <= view.byteLength; at += Math.max(8, view.getUint32(at))) {
    if (view.getUint32(at + 4) === MOOF) return at;
  }
  return null;
}

/** @param {Uint8Array} bytes @param {number[]} mark */
function find(bytes, mark) {
  const at = bytes.findIndex((_, at) => mark.every((byte, n) => bytes[at + n] === byte));
  return at < 0 ? null : at;
}

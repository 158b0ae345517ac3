/** Just enough of WebM, Ogg and MP4 to make a playable file of a run's later chunks. */

const CLUSTER = [0x1f, 0x43, 0xb6, 0x75];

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
  return new Blob([run.header, ...chunks.map((chunk) => chunk.blob)], {
    type: run.mimeType.split(";")[0],
  });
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

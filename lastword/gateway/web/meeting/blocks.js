// The transcript in blocks. Only a block that changed is drawn again, and the browser lays out
// only those near the screen. Every line is still on the page, for Find and for screen readers.

/** @import { Gap, Meeting, Run, Segment } from "../types.js" */

/**
 * @typedef {{start_ms: number} & (
 *   {line: Segment, startsTurn: boolean} | {gap: Gap} | {run: Run}
 * )} Row
 */

// By time and not by count, so that a line stays in its block when others come in before it.
const BLOCK_MS = 180_000;

/** @param {Meeting} meeting */
export function inBlocks({ runs, gaps, segments }) {
  /** @type {Row[]} */
  const all = [
    ...runs.slice(1).map((run) => ({ start_ms: run.offset_ms, run })),
    ...gaps.map((gap) => ({ start_ms: gap.start_ms, gap })),
    ...segments.map((line, index) => ({
      start_ms: line.start_ms,
      line,
      startsTurn: line.speaker !== segments[index - 1]?.speaker,
    })),
  ];
  /** @type {Map<number, Row[]>} */
  const blocks = new Map();
  for (const row of all.sort((one, other) => one.start_ms - other.start_ms)) {
    const key = Math.floor(row.start_ms / BLOCK_MS);
    const rows = blocks.get(key) ?? [];
    rows.push(row);
    blocks.set(key, rows);
  }
  return [...blocks].map(([key, rows]) => ({
    key,
    rows,
    lineIds: new Set(rows.flatMap((row) => ("line" in row ? row.line.id : []))),
    content: JSON.stringify(rows),
  }));
}

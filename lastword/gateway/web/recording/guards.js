/** Keeps the screen awake, and the tab open, while there is a reason to. */

/** @type {Set<object>} */
const reasonsToStay = new Set();

/** @param {BeforeUnloadEvent} event */
const warn = (event) => event.preventDefault();

/** @param {object} reason @param {boolean} applies */
export function warnBeforeLeaving(reason, applies) {
  if (applies) reasonsToStay.add(reason);
  else reasonsToStay.delete(reason);
  if (reasonsToStay.size) addEventListener("beforeunload", warn);
  else removeEventListener("beforeunload", warn);
}

/** @param {AbortSignal} until */
export function stayAwake(until) {
  async function request() {
    // Refused on a low battery, and in a hidden tab.
    const lock = await navigator.wakeLock?.request("screen").catch(() => null);
    if (until.aborted) await lock?.release();
    else until.addEventListener("abort", () => lock?.release());
  }
  // The browser takes the lock back whenever the tab is hidden.
  document.addEventListener("visibilitychange", request, { signal: until });
  void request();
}

// Whatever changes the page's state calls `redraw`. Several calls make one drawing.

/** @import { Children } from "./dom.js" */
import { renderer } from "./dom.js";

let draw = () => {};

/** @type {Promise<void> | null} */
let pending = null;

/** @param {() => Children} view */
export function show(view) {
  const render = renderer(document.body);
  draw = () => render(view());
  return redraw();
}

/** Resolves once the page is drawn. It waits for no frame, since a hidden tab gets none. */
export function redraw() {
  pending ??= Promise.resolve().then(() => {
    pending = null;
    draw();
  });
  return pending;
}

/** For when the element that had the focus is going away. @param {string} id */
export async function redrawAndFocus(id) {
  await redraw();
  document.getElementById(id)?.focus({ preventScroll: true });
}

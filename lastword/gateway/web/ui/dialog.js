/** @import { Child } from "./dom.js" */
import { t } from "../words/index.js";
import { button, submitting } from "./controls.js";
import { h } from "./dom.js";
import { redraw } from "./draw.js";

/** @type {Child} */
let open = null;
let asked = 0;

export const dialog = () => open;

export function closeDialog() {
  document.querySelector("dialog")?.close();
}

/**
 * Resolves with the body's fields, or with null if the person backs out.
 * @param {{title: string, body: Child, action?: string, danger?: boolean}} question
 * @returns {Promise<Record<string, string> | null>}
 */
export function ask({ title, body, action, danger }) {
  return new Promise((resolve) => {
    /** @type {Record<string, string> | null} */
    let answer = null;
    const onsubmit = submitting((fields) => {
      answer = fields;
      closeDialog();
    });
    const onclose = () => {
      open = null;
      redraw();
      resolve(answer);
    };
    const mounted = (/** @type {HTMLDialogElement} */ node) => node.showModal();
    open = h(
      "dialog",
      { key: `dialog ${asked++}`, "aria-labelledby": "question", onclose, mounted },
      h(
        "form.stack",
        { onsubmit },
        h("h2", { id: "question" }, title),
        body,
        h(
          "div.row.at-end",
          null,
          button(t(action ? "cancel" : "close"), closeDialog),
          action && h("button.button", { class: danger ? "danger" : "primary" }, action),
        ),
      ),
    );
    redraw();
  });
}

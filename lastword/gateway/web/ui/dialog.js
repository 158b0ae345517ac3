/** @import { Child } from "./dom.js" */
import { explanation } from "../api.js";
import { t } from "../words/index.js";
import { button, submitting } from "./controls.js";
import { h } from "./dom.js";
import { redraw } from "./draw.js";

/** @type {Child} */
let open = null;
/** @type {unknown} */
let problem = null;
let asked = 0;

export const dialog = () => open;

export function closeDialog() {
  document.querySelector("dialog")?.close();
}

/**
 * Resolves with whether it worked. If not, the open dialog says why: it would cover a toast.
 * @param {() => unknown} work
 */
export async function inDialog(work) {
  problem = null;
  try {
    await work();
    return true;
  } catch (error) {
    problem = error;
    return false;
  } finally {
    redraw();
  }
}

/**
 * Resolves with the body's fields, or with null if the person backs out.
 * @param {object} question
 * @param {string} question.title
 * @param {Child} question.body A function is called again at each drawing.
 * @param {string} [question.action]
 * @param {boolean} [question.danger]
 * @param {(fields: Record<string, string>) => unknown} [question.save] If it throws, the dialog
 *   stays open with what was typed.
 * @returns {Promise<Record<string, string> | null>}
 */
export function ask({ title, body, action, danger, save }) {
  return new Promise((resolve) => {
    /** @type {Record<string, string> | null} */
    let answer = null;
    const onsubmit = submitting(async (fields) => {
      if (save && !(await inDialog(() => save(fields)))) return;
      answer = fields;
      closeDialog();
    });
    const onclose = () => {
      open = null;
      redraw();
      resolve(answer);
    };
    const mounted = (/** @type {HTMLDialogElement} */ node) => node.showModal();
    problem = null;
    open = h(
      "dialog",
      { key: `dialog ${asked++}`, "aria-labelledby": "question", onclose, mounted },
      h(
        "form.stack",
        { onsubmit },
        h("h2", { id: "question" }, title),
        body,
        () => [!!problem && explanation(problem)],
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

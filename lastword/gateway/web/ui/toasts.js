import { t } from "../words/index.js";
import { iconButton } from "./controls.js";
import { h } from "./dom.js";
import { redraw } from "./draw.js";

const SHOWN_MS = 8_000;

/** @typedef {{text: string, detail?: string, href?: string, problem?: boolean}} Toast */

/** @type {Map<string, Toast>} */
const shown = new Map();

/** A problem stays until it is dismissed. @param {Toast} message */
export function toast(message) {
  const key = JSON.stringify(message);
  shown.set(key, message);
  if (!message.problem) setTimeout(dismiss, SHOWN_MS, key);
  redraw();
}

/** @param {string} key */
function dismiss(key) {
  shown.delete(key);
  redraw();
}

export function toasts() {
  return h(
    "div.toasts",
    { role: "status", "aria-atomic": "false" },
    [...shown].map(([key, { text, detail, href, problem }]) =>
      h(
        "div.toast",
        { key, class: problem && "problem" },
        h(
          "p",
          null,
          href ? h("a", { href, onclick: () => dismiss(key) }, text) : h("strong", null, text),
          detail && h("span", null, detail),
        ),
        iconButton("close", t("dismiss"), () => dismiss(key)),
      ),
    ),
  );
}

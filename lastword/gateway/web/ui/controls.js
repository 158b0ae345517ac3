/** @import { Children, Child, Props } from "./dom.js" */
/** @import { Icon } from "./icons.js" */
import { t } from "../words/index.js";
import { h } from "./dom.js";
import { redraw } from "./draw.js";
import { icon } from "./icons.js";

/** @type {WeakMap<HTMLFormElement, unknown>} The outcome of each form's latest submission. */
const submissions = new WeakMap();

/** @param {string} label @param {() => unknown} onclick @param {Props & {icon?: Icon}} [props] */
export function button(label, onclick, { icon: name, ...props } = {}) {
  return h("button.button", { type: "button", onclick, ...props }, name && icon(name), label);
}

/** @param {Icon} name @param {string} label @param {() => unknown} onclick @param {Props} [props] */
export function iconButton(name, label, onclick, props) {
  const naming = { "aria-label": label, title: label };
  return h("button.icon-button", { type: "button", onclick, ...naming, ...props }, icon(name));
}

/** @param {string} label @param {Child} control */
export function field(label, control) {
  return h("label.field", null, h("span", null, label), control);
}

/** @param {string} label @param {string} [value] */
export function nameField(label, value) {
  const input = { name: "name", value, required: true, maxlength: 200, autocomplete: "off" };
  return field(label, h("input", input));
}

/** @param {string} label @param {Props} props */
export function checkbox(label, props) {
  return h("label.check", null, h("input", { type: "checkbox", ...props }), label);
}

/** @param {[value: string, label: string][]} choices @param {string} chosen @param {Props} props */
export function select(choices, chosen, props) {
  const options = choices.map(([value, label]) =>
    h("option", { key: value, value, selected: value === chosen }, label),
  );
  return h("select", props, options);
}

/** @param {"info" | "warning"} tone @param {Children} children */
export function note(tone, ...children) {
  return h("div.note", { class: tone }, icon("alert"), h("div", null, children));
}

/** @param {HTMLFormElement} form */
export function fieldsOf(form) {
  return /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
}

/**
 * A form's `onsubmit`. A second Enter does not save twice.
 * @param {(fields: Record<string, string>) => unknown} save
 */
export function submitting(save) {
  return async (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    const form = event.target;
    if (form.hasAttribute("aria-busy")) return;
    form.setAttribute("aria-busy", "true");
    try {
      submissions.set(form, save(fieldsOf(form)));
      await submissions.get(form);
    } finally {
      form.removeAttribute("aria-busy");
    }
  };
}

/**
 * A form that takes the place of what it edits. Enter saves and Escape cancels.
 * @param {object} how
 * @param {(fields: Record<string, string>) => unknown} how.save
 * @param {() => unknown} how.cancel
 * @param {Child} [how.beside] Shown beside the buttons.
 * @param {Children} fields
 */
export function editor({ save, cancel, beside }, ...fields) {
  /** @param {KeyboardEvent & {currentTarget: HTMLFormElement}} event */
  function onkeydown(event) {
    if (event.isComposing) return; // The key belongs to the input method, as when typing Hangul.
    if (event.key === "Escape") cancel();
    if (event.key === "Enter" && event.target instanceof HTMLTextAreaElement) {
      event.preventDefault();
      event.currentTarget.requestSubmit();
    }
  }
  return h(
    "form.editor",
    { onsubmit: submitting(save), onkeydown, mounted: focusFirstField },
    fields,
    h(
      "div.row",
      null,
      h("button.button.primary.small", null, t("save")),
      button(t("cancel"), cancel, { class: "small" }),
      beside,
    ),
  );
}

/** Resolves with whether every open editor was saved. One that was not stays open, and says why. */
export async function saveEditors() {
  for (const form of document.querySelectorAll("form")) {
    if (!form.matches(".editor")) continue;
    form.requestSubmit();
    await submissions.get(form);
    await redraw();
    if (form.isConnected) return false;
  }
  return true;
}

/** @param {HTMLFormElement} form */
function focusFirstField(form) {
  const first = /** @type {HTMLInputElement} */ (form.elements[0]);
  first.focus();
  first.setSelectionRange(first.value.length, first.value.length);
}

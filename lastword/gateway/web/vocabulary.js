// A vocabulary is typed or pasted as text, wherever it is asked for.

/** @import { Props } from "./ui/dom.js" */
import { field } from "./ui/controls.js";
import { h } from "./ui/dom.js";
import { t } from "./words/index.js";

/** @param {string} text */
export const termsIn = (text) => text.split(/[\r\n,;\t]/).filter((term) => term.trim());

/** @param {string} text @param {Props} [props] */
export function termsField(text, props) {
  const box = { name: "terms", spellcheck: "false", placeholder: t("vocabulary.example") };
  return field(t("vocabulary.terms"), h("textarea.terms", { ...box, ...props }, text));
}

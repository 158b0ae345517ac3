// The vocabulary that every meeting of the installation uses.

/** @import { OpenSettings } from "./index.js" */
import { report } from "../api.js";
import { submitting } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { termsField, termsIn } from "../vocabulary.js";
import { t } from "../words/index.js";

/** @param {OpenSettings} open @param {{terms: string[]}} answer */
export function vocabulary(open, { terms }) {
  const save = (/** @type {Record<string, string>} */ typed) =>
    open
      .change("PATCH", "/vocabulary", { terms: termsIn(typed.terms) })
      .then(
        (saved) => toast({ text: t("vocabulary.saved", { count: saved.terms.length }) }),
        report,
      );
  const text = terms.join("\n");
  return [
    h("div.heading", null, h("h2", null, t("vocabulary.title"))),
    h("p.muted", null, t("vocabulary.aboutAll")),
    h(
      "form.card.stack",
      { onsubmit: submitting(save) },
      termsField(text, { key: text }),
      h("div.row", null, h("button.button.primary", null, t("save"))),
    ),
  ];
}

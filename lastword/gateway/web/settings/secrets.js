// Links and tokens, which the server keeps only as hashes and so can show only once.

/** @import { Link } from "../types.js" */
import { button } from "../ui/controls.js";
import { ask, inDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { dayAndTime } from "../words/format.js";
import { t } from "../words/index.js";

/** @param {string} title @param {string} about @param {string} secret */
export function showSecret(title, about, secret) {
  let isCopied = false;
  const copy = () =>
    inDialog(async () => {
      await navigator.clipboard.writeText(secret);
      isCopied = true;
    });
  const onfocus = (/** @type {{target: HTMLInputElement}} */ { target }) => target.select();
  const body = () => [
    h("p.muted", null, about),
    h(
      "div.beside",
      null,
      h("input", { value: secret, readonly: true, "aria-label": title, onfocus }),
      isSecureContext &&
        button(t(isCopied ? "copied" : "copy"), copy, { icon: isCopied ? "check" : "copy" }),
    ),
  ];
  return ask({ title, body });
}

/** @param {Link} link */
export function showLink({ person, url, expires_at }) {
  const about = t("link.about", { until: dayAndTime(expires_at) });
  return showSecret(t("link.title", { name: person.name }), about, url);
}

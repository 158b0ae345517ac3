/** @import { Meeting } from "../types.js" */
import { download } from "../api.js";
import { button, saveEditors } from "../ui/controls.js";
import { ask, closeDialog, inDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { t } from "../words/index.js";

const FORMATS = /** @type {const} */ (["docx", "md", "txt", "srt", "vtt", "json"]);

/** @param {Meeting} meeting */
export async function offerExports({ id }) {
  if (!(await saveEditors())) return;
  const tz = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const urlOf = (/** @type {string} */ format) =>
    `/api/meetings/${id}/export?${new URLSearchParams({ format, tz })}`;
  const links = FORMATS.map((format) => {
    const label = [h("strong", null, t(`export.${format}`)), h("span.muted", null, `.${format}`)];
    const link = { href: urlOf(format), download: true, onclick: closeDialog };
    return h("li", null, h("a", link, label));
  });
  const copy = () => inDialog(() => copyFrom(urlOf("md")));
  const body = [
    h("ul.card.rows", null, links),
    isSecureContext && button(t("export.copy"), copy, { icon: "copy" }),
  ];
  ask({ title: t("export.action"), body });
}

/** Safari takes the clipboard back once the click is over, unless it is given a promise. @param {string} url */
async function copyFrom(url) {
  const text = download(url).then((it) => new Blob([it], { type: "text/plain" }));
  await Promise.all([text, navigator.clipboard.write([new ClipboardItem({ "text/plain": text })])]);
  closeDialog();
  toast({ text: t("export.copied") });
}

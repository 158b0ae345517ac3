// The meeting's title, and what can be done with the meeting as a whole.

/** @import { Meeting } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { existingRecorder } from "../recorder/recorders.js";
import { forgetMeeting } from "../recording/index.js";
import { canRecord } from "../states.js";
import { button, editor, iconButton, saveEditors } from "../ui/controls.js";
import { ask, closeDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { redraw, redrawAndFocus } from "../ui/draw.js";
import { icon } from "../ui/icons.js";
import { navigate } from "../ui/router.js";
import { toast } from "../ui/toasts.js";
import { dayAndTime, duration } from "../words/format.js";
import { t } from "../words/index.js";

const FORMATS = /** @type {const} */ (["docx", "md", "txt", "srt", "vtt", "json"]);

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function header(open, meeting) {
  const { created_at, duration_ms, speakers, segments } = meeting;
  const facts = [
    dayAndTime(created_at),
    duration_ms > 0 && !canRecord(meeting) && duration(duration_ms),
    speakers.length > 0 && t("speakers.count", { count: speakers.length }),
  ];
  return h(
    "header.meeting-header",
    null,
    h("a.back", { href: "/" }, icon("back"), t("meeting.all")),
    h(
      "div.row.actions",
      null,
      segments.length > 0 &&
        button(t("export.action"), async () => (await saveEditors()) && offerExports(meeting), {
          icon: "download",
          class: "small",
        }),
      button(t("erase.action"), () => erase(open, meeting), { icon: "erase", class: "small" }),
    ),
    open.isRenaming ? titleEditor(open, meeting) : title(open, meeting),
    h(
      "p.facts",
      null,
      facts.map((fact) => fact && h("span", null, fact)),
    ),
  );
}

/** @param {OpenMeeting} open @param {Meeting} meeting */
function title(open, meeting) {
  const rename = () => {
    open.isRenaming = true;
    redraw();
  };
  return h(
    "div.title",
    null,
    h("h1", null, meeting.title),
    iconButton("edit", t("meeting.rename"), rename, { id: "rename" }),
  );
}

/** @param {OpenMeeting} open @param {Meeting} meeting */
function titleEditor(open, { title }) {
  const cancel = () => {
    open.isRenaming = false;
    redrawAndFocus("rename");
  };
  const save = async (/** @type {object} */ edit) =>
    (await open.change("PATCH", "", edit)) && cancel();
  const input = {
    name: "title",
    value: title,
    required: true,
    maxlength: 200,
    autocomplete: "off",
  };
  return editor({ save, cancel }, h("input", { ...input, "aria-label": t("meeting.title") }));
}

/** @param {Meeting} meeting */
function offerExports({ id }) {
  const tz = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const links = FORMATS.map((format) => {
    const href = `/api/meetings/${id}/export?${new URLSearchParams({ format, tz })}`;
    const label = [h("strong", null, t(`export.${format}`)), h("span.muted", null, `.${format}`)];
    return h("li", null, h("a", { href, download: true, onclick: closeDialog }, label));
  });
  ask({ title: t("export.action"), body: h("ul.card.rows", null, links) });
}

/** @param {OpenMeeting} open @param {Meeting} meeting */
async function erase(open, { title }) {
  const body = h("p", null, t("erase.warning", { title }));
  const isSure = await ask({ title: t("erase.ask"), body, action: t("erase.sure"), danger: true });
  if (!isSure) return;
  await existingRecorder(open.id)?.pause();
  if (!(await open.change("DELETE", ""))) return;
  void forgetMeeting(open.id);
  navigate("/");
  toast({ text: t("erase.done") });
}

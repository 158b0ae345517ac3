// The meeting's title, and what can be done with the meeting as a whole.

import { call, report } from "../api.js";
/** @import { Meeting } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
/** @import { Icon } from "../ui/icons.js" */
/** @import { Key } from "../words/index.js" */
import { existingRecorder } from "../recorder/recorders.js";
import { forgetMeeting } from "../recording/index.js";
import { canRecord } from "../states.js";
import { button, editor, iconButton } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { redraw, redrawAndFocus } from "../ui/draw.js";
import { icon } from "../ui/icons.js";
import { navigate } from "../ui/router.js";
import { toast } from "../ui/toasts.js";
import { termsField, termsIn } from "../vocabulary.js";
import { dayAndTime, duration } from "../words/format.js";
import { t } from "../words/index.js";
import { offerExports } from "./exports.js";
import { share } from "./sharing.js";

/** @param {Key} key @param {Icon} name @param {() => unknown} act */
const action = (key, name, act) => button(t(key), act, { icon: name, class: "small shrinks" });

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function header(open, meeting) {
  const { created_at, duration_ms, speakers, segments } = meeting;
  const [owner, ...others] = open.participants;
  const facts = [
    dayAndTime(created_at),
    duration_ms > 0 && !canRecord(meeting) && duration(duration_ms),
    speakers.length > 0 && t("speakers.count", { count: speakers.length }),
    !open.isOwner && t("share.by", { name: owner.person.name }),
    open.isOwner && others.length > 0 && t("share.count", { count: others.length }),
  ];
  return h(
    "header.meeting-header",
    null,
    h("a.back", { href: "/" }, icon("back"), t("meeting.all")),
    h(
      "div.row.actions",
      null,
      open.canEdit &&
        !meeting.transcript_complete &&
        action("vocabulary.title", "book", () => editVocabulary(open)),
      action(open.isOwner ? "share.action" : "share.shared", "people", () => share(open)),
      segments.length > 0 && action("export.action", "download", () => offerExports(meeting)),
      open.isOwner && action("erase.action", "erase", () => erase(open, meeting)),
    ),
    open.isRenaming ? titleEditor(open, meeting) : title(open, meeting),
    h(
      "p.facts",
      null,
      facts.map((fact) => fact && h("span", null, fact)),
      !open.canEdit && h("span.badge", null, t("share.viewOnly")),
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
    open.canEdit && iconButton("edit", t("meeting.rename"), rename, { id: "rename" }),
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

/** @param {OpenMeeting} open */
async function editVocabulary({ id }) {
  const path = `/meetings/${id}/vocabulary`;
  const present = await call("GET", path).catch(report);
  if (!present) return;
  ask({
    title: t("vocabulary.title"),
    body: [h("p.muted", null, t("vocabulary.aboutMeeting")), termsField(present.terms.join("\n"))],
    action: t("save"),
    save: ({ terms }) => call("PATCH", path, { terms: termsIn(terms) }),
  });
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

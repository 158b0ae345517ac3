/** @import { Meeting, Segment } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { call, report } from "../api.js";
import { editor, fieldsOf, nameField, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { redraw, redrawAndFocus } from "../ui/draw.js";
import { t } from "../words/index.js";
import { handleOf } from "./jump.js";
import { everyone } from "./names.js";

const SOMEONE_ELSE = "new";

/** Moving on to another line saves the one in hand. @param {OpenMeeting} open @param {string} lineId */
export async function editLine(open, lineId) {
  const form = document.querySelector(".line form");
  if (form instanceof HTMLFormElement && !(await save(open, fieldsOf(form)))) return;
  open.editedLine = open.currentLine = lineId;
  open.highlighted = [];
  redraw();
}

/** @param {OpenMeeting} open @param {Meeting} meeting @param {Segment} line */
export function lineEditor(open, meeting, line) {
  const cancel = () => {
    if (open.editedLine !== line.id) return;
    open.editedLine = null;
    open.currentLine = line.id;
    redrawAndFocus(handleOf(line.id));
  };
  /** @type {[string, string][]} */
  const choices = [...everyone(meeting), [SOMEONE_ELSE, t("speakers.someoneElse")]];
  if (!line.speaker) choices.unshift(["", t("speakers.nobody")]);
  const beside = select(choices, line.speaker ?? "", {
    name: "speaker",
    "aria-label": t("transcript.speaker"),
  });
  const box = { name: "text", maxlength: 4000, lang: line.language };
  return editor(
    { save: async (typed) => (await save(open, typed)) && cancel(), cancel, beside },
    h("textarea", { ...box, "aria-label": t("transcript.text") }, line.text),
  );
}

/**
 * Resolves with whether the form may close.
 * @param {OpenMeeting} open @param {Record<string, string>} typed
 */
async function save(open, typed) {
  const line = open.lines.get(open.editedLine ?? "");
  const speaker = typed.speaker === SOMEONE_ELSE ? await addSpeaker(open) : typed.speaker;
  if (!line || speaker === undefined) return false;
  const edit = {
    ...(typed.text !== line.text && { text: typed.text }),
    ...(speaker && speaker !== line.speaker && { speaker }),
  };
  return !Object.keys(edit).length || open.change("PATCH", `/segments/${line.id}`, edit);
}

/** @param {OpenMeeting} open @returns {Promise<string | undefined>} */
async function addSpeaker(open) {
  const body = nameField(t("speakers.name"));
  const answer = await ask({ title: t("speakers.whoSaid"), body, action: t("speakers.add") });
  if (!answer) return;
  return (await call("POST", `/meetings/${open.id}/speakers`, answer).catch(report))?.id;
}

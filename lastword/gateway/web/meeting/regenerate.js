/** @import { Meeting } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { field, note, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { redrawAndFocus } from "../ui/draw.js";
import { languageChoices } from "../words/format.js";
import { t } from "../words/index.js";

/** @param {OpenMeeting} open @param {Meeting} meeting */
export async function regenerate(open, { minutes, minutes_language, minutes_instructions }) {
  // Only edits that the person was told of: the server refuses if more came in meanwhile.
  const discard_edits = !!minutes?.edited;
  /** @type {[string, string][]} */
  const languages = [["auto", t("regenerate.asSpoken")], ...languageChoices(minutes_language)];
  const box = { name: "instructions", maxlength: 1000, placeholder: t("regenerate.example") };
  const answer = await ask({
    title: t("regenerate.ask"),
    body: [
      discard_edits && note("warning", t("regenerate.discards")),
      field(
        t("regenerate.language"),
        select(languages, minutes_language ?? "auto", { name: "language" }),
      ),
      field(t("regenerate.instructions"), h("textarea", box, minutes_instructions)),
      minutes?.source === "extracts" && h("p.muted", null, t("regenerate.needsModel")),
    ],
    action: t(discard_edits ? "regenerate.sure" : "regenerate.action"),
    danger: discard_edits,
  });
  if (answer && (await open.change("POST", "/minutes/regenerate", { ...answer, discard_edits }))) {
    redrawAndFocus("minutes");
  }
}

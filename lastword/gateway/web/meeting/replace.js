// Find and replace across the transcript, with a count of what would change.

/** @import { OpenMeeting } from "./open-meeting.js" */
import { call } from "../api.js";
import { checkbox, field, fieldsOf, saveEditors } from "../ui/controls.js";
import { ask, inDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { t } from "../words/index.js";
import { jumpTo } from "./jump.js";

const TYPING_MS = 200;

/** @typedef {{count: number, segment_ids: string[]}} Replaced */

/** @param {OpenMeeting} open */
export async function findAndReplace(open) {
  if (!(await saveEditors())) return;
  /** @type {number | null} */
  let count = null;
  /** @type {Replaced | undefined} */
  let replaced;
  let typing = 0;

  /** @param {Record<string, string>} fields @param {boolean} dry_run @returns {Promise<Replaced>} */
  const replace = ({ find, replacement, match_case, whole_words }, dry_run) =>
    call("POST", `/meetings/${open.id}/replace`, {
      find,
      replacement,
      match_case: !!match_case,
      whole_words: !!whole_words,
      dry_run,
    });

  /** @param {{target: {form: HTMLFormElement}}} event */
  function oninput({ target }) {
    const fields = fieldsOf(target.form);
    const recount = async () => {
      const counted = fields.find ? (await replace(fields, true)).count : null;
      if (typing === mine) count = counted;
    };
    clearTimeout(typing);
    const mine = setTimeout(inDialog, TYPING_MS, recount);
    typing = mine;
  }

  const box = { maxlength: 200, autocomplete: "off", oninput };
  const status = () => (count ? t("replace.count", { count }) : count === 0 && t("replace.none"));
  await ask({
    title: t("replace.title"),
    body: () => [
      field(t("replace.find"), h("input", { ...box, name: "find", required: true })),
      field(t("replace.with"), h("input", { ...box, name: "replacement" })),
      h(
        "div.row.checks",
        null,
        checkbox(t("replace.matchCase"), { name: "match_case", checked: true, oninput }),
        checkbox(t("replace.wholeWords"), { name: "whole_words", oninput }),
      ),
      h("p.muted", { role: "status" }, status() || t("replace.onlyTranscript")),
    ],
    action: t("replace.action"),
    save: async (fields) => (replaced = await replace(fields, false)),
  });
  clearTimeout(typing);
  if (!replaced) return;
  const { segment_ids: highlighted } = replaced;
  toast({ text: t(replaced.count ? "replace.done" : "replace.none", { count: replaced.count }) });
  await open.refresh();
  if (highlighted.length) jumpTo(open, highlighted[0], { highlighted });
}

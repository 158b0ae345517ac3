// Editing one item of the minutes. Meanwhile a click in the transcript cites that line.

/** @import { Item, Meeting, Section } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { button, editor, field } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redraw, redrawAndFocus } from "../ui/draw.js";
import { position } from "../words/format.js";
import { t } from "../words/index.js";
import { handleOf, jumpTo } from "./jump.js";
import { everyone, nameOf, withNames, withReferences } from "./names.js";

/**
 * @typedef {object} ItemDraft
 * @property {Meeting} meeting As it was when the editing began, with the names that were shown.
 * @property {Section} section
 * @property {Item | null} item Null for a new one.
 * @property {string[]} evidence
 * @property {boolean} [lacksEvidence]
 */

/** The id of the button that opens the editor. @param {Section} section @param {Item | null} item */
export const openerOf = (section, item) => (item ? `edit-item-${item.id}` : `add-to-${section}`);

/** @param {OpenMeeting} open @param {Meeting} meeting @param {Section} section @param {Item | null} item */
export function editItem(open, meeting, section, item) {
  open.draft = { meeting, section, item, evidence: item?.evidence ?? [] };
  open.cameFrom = null;
  redraw();
}

/** @param {OpenMeeting} open @param {string} lineId */
export function toggleEvidence(open, lineId) {
  if (!open.draft) return;
  const { evidence } = open.draft;
  const others = evidence.filter((id) => id !== lineId);
  open.draft.evidence = evidence.includes(lineId) ? others : [...others, lineId];
  open.currentLine = lineId;
  open.cameFrom = "draft";
  redrawAndFocus(handleOf(lineId));
}

/** @param {OpenMeeting} open @param {ItemDraft} draft */
export function itemEditor(open, draft) {
  const { meeting, section, item } = draft;
  const stored = open.meeting?.minutes?.[section].find(({ id }) => id === item?.id);
  const path = stored ? `/minutes/items/${stored.id}` : "/minutes/items";
  const shown = {
    text: withNames(meeting, item?.template ?? ""),
    owner: item?.owner_speaker ? nameOf(meeting, item.owner_speaker) : (item?.owner ?? ""),
    due: item?.due ?? "",
  };

  /** @param {Item | null} toFocus */
  function close(toFocus) {
    open.draft = open.cameFrom = null;
    open.highlighted = [];
    redrawAndFocus(openerOf(section, toFocus));
  }

  /** @param {Record<string, string>} typed */
  async function save({ text, owner = shown.owner, due = shown.due }) {
    draft.lacksEvidence = !draft.evidence.length;
    if (draft.lacksEvidence) return redraw();
    const named = everyone(meeting).find(([, name]) => name === owner.trim())?.[0];
    // What was not touched is not sent, so it keeps its references and others' edits.
    const body = {
      section,
      ...((!stored || text !== shown.text) && {
        text: withReferences(meeting, item?.template ?? "", text),
      }),
      ...((!stored || draft.evidence !== item?.evidence) && { evidence: draft.evidence }),
      ...((!stored || owner !== shown.owner) && { owner: named ? `{${named}}` : owner || null }),
      ...((!stored || due !== shown.due) && { due: due || null }),
    };
    if (await open.change(stored ? "PATCH" : "POST", path, body)) close(stored ?? null);
  }

  const remove = async () => (await open.change("DELETE", path)) && close(null);
  const beside = stored && button(t("minutes.remove"), remove, { class: "small quiet" });
  const box = { id: "draft", name: "text", required: true, maxlength: 4000 };
  const line = { maxlength: 200, autocomplete: "off" };
  return editor(
    { save, cancel: () => close(stored ?? null), beside },
    h("textarea", { ...box, "aria-label": t("minutes.text") }, shown.text),
    section === "actions" &&
      h(
        "div.pair",
        null,
        field(
          t("minutes.owner"),
          h("input", { ...line, name: "owner", value: shown.owner, list: "owners" }),
        ),
        field(t("minutes.due"), h("input", { ...line, name: "due", value: shown.due })),
        h(
          "datalist",
          { id: "owners" },
          everyone(meeting).map(([, value]) => h("option", { value })),
        ),
      ),
    evidence(open, draft),
  );
}

/** @param {OpenMeeting} open @param {ItemDraft} draft */
function evidence(open, draft) {
  const lines = draft.evidence.flatMap((id) => open.lines.get(id) ?? []);
  const chips = lines.map(({ id, start_ms, text }) => {
    const at = position(start_ms);
    const drop = () => {
      draft.evidence = draft.evidence.filter((other) => other !== id);
      redrawAndFocus("cite");
    };
    const naming = { title: text, "aria-label": t("minutes.uncite", { at }) };
    return button(at, drop, { key: id, icon: "close", class: "chip time", ...naming });
  });
  const browse = () => jumpTo(open, draft.evidence[0] ?? open.currentLine, { cameFrom: "draft" });
  return [
    h(
      "div.chips",
      null,
      chips,
      button(t("minutes.cite"), browse, { id: "cite", icon: "plus", class: "chip" }),
    ),
    draft.lacksEvidence &&
      !lines.length &&
      h("p.problem", { role: "alert" }, t("minutes.needsEvidence")),
  ];
}

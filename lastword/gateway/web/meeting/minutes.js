/** @import { Item, Meeting, Minutes, Section } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { isAtRest } from "../states.js";
import { button, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { position } from "../words/format.js";
import { language, t } from "../words/index.js";
import { editItem, itemEditor, openerOf } from "./item-editor.js";
import { jumpTo } from "./jump.js";
import { colourOf, nameOf, withNames, withoutIds } from "./names.js";
import { notices } from "./notices.js";
import { regenerate } from "./regenerate.js";

const SECTIONS = /** @type {const} */ (["summary", "decisions", "actions"]);

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function minutes(open, meeting) {
  const { minutes } = meeting;
  const areExtracts = minutes?.source === "extracts";
  const canChange = isAtRest(meeting);
  return h(
    "section.card.stack.minutes",
    { "aria-labelledby": "minutes" },
    h(
      "div.heading",
      null,
      h("h2", { id: "minutes", tabindex: -1 }, t("minutes.title")),
      areExtracts && h("span.badge", null, t("minutes.extracts")),
      canChange &&
        open.canEdit &&
        button(t("regenerate.action"), () => regenerate(open, meeting), {
          icon: "again",
          class: minutes ? "small quiet" : "small primary",
        }),
    ),
    notices(meeting, "minutes"),
    !canChange && h("p.muted.working", null, t(minutes ? "minutes.rewriting" : "minutes.writing")),
    minutes &&
      canChange &&
      h("p.muted", null, t(areExtracts ? "minutes.aboutExtracts" : "minutes.aboutModel")),
    minutes && SECTIONS.map((name) => section(open, meeting, minutes, name)),
  );
}

/** @param {OpenMeeting} open @param {Meeting} meeting @param {Minutes} minutes @param {Section} name */
function section(open, meeting, minutes, name) {
  const draft = open.draft?.section === name ? open.draft : null;
  const canEdit = open.canEdit && isAtRest(meeting) && !open.draft;
  const editing = draft && h("li", { key: "draft" }, itemEditor(open, draft));
  const rows = minutes[name].map((each) =>
    each.id === draft?.item?.id ? editing : item(open, meeting, name, each, canEdit),
  );
  // A new item, or one that was removed elsewhere while it was being edited here.
  if (editing && !rows.includes(editing)) rows.push(editing);
  const add = () => editItem(open, meeting, name, null);
  return h(
    "section",
    { class: name, "aria-labelledby": name },
    h(
      "div.heading",
      null,
      h("h3", { id: name }, t(`minutes.${name}`)),
      canEdit && iconButton("plus", t(`minutes.add.${name}`), add, { id: openerOf(name, null) }),
    ),
    rows.length ? h("ul.items", null, rows) : h("p.muted", null, t("minutes.noItems")),
  );
}

/**
 * @param {OpenMeeting} open @param {Meeting} meeting @param {Section} section
 * @param {Item} item @param {boolean} canEdit
 */
function item(open, meeting, section, item, canEdit) {
  const { id, evidence, owner_speaker, due } = item;
  const owner = owner_speaker ? nameOf(meeting, owner_speaker) : item.owner;
  const chips = evidence.map((lineId) => {
    const line = open.lines.get(lineId);
    if (!line) return null;
    const [at, cameFrom] = [position(line.start_ms), `evidence-${id}-${lineId}`];
    return button(at, () => jumpTo(open, lineId, { highlighted: evidence, cameFrom }), {
      id: cameFrom,
      class: "chip time",
      title: line.text,
      "aria-label": t("minutes.evidence", { at }),
      "aria-current": cameFrom === open.cameFrom && "true",
    });
  });
  const opener = { id: openerOf(section, item), "aria-describedby": `item-${id}` };
  return h(
    "li.item",
    { key: id },
    h(
      "p",
      { id: `item-${id}`, lang: meeting.minutes?.language },
      withNames(meeting, item.template),
      item.edited && h("span.edited", { lang: language }, t("edited")),
    ),
    canEdit &&
      iconButton("edit", t("minutes.edit"), () => editItem(open, meeting, section, item), opener),
    h(
      "div.chips",
      null,
      owner && h("span.who", { class: colourOf(owner_speaker), title: t("minutes.owner") }, owner),
      due && h("span.due", { title: t("minutes.due") }, withoutIds(due)),
      chips,
    ),
  );
}

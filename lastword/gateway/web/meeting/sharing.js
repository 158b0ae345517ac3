// Who may see a meeting. Its owner decides, and anyone else may leave.

/** @import { Participant, Person } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { call, report } from "../api.js";
import { asChoice, identityOf, installation, isAdministrator } from "../installation.js";
import { button, field, fieldsOf, iconButton, select } from "../ui/controls.js";
import { ask, inDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { redrawAndFocus } from "../ui/draw.js";
import { navigate } from "../ui/router.js";
import { t } from "../words/index.js";

/** @returns {[string, string][]} */
const roles = () => [
  ["viewer", t("role.viewer")],
  ["editor", t("role.editor")],
];

/** @param {OpenMeeting} open */
export async function share(open) {
  const everyone = open.isOwner ? await call("GET", "/people").catch(report) : { people: [] };
  if (!everyone) return;
  const body = () => [
    h(
      "ul.participants",
      { id: "participants", tabindex: -1 },
      open.participants.map((each) => row(open, each)),
    ),
    open.isOwner ? adder(open, everyone.people) : leaver(open),
  ];
  ask({ title: t("share.title"), body });
}

/** @param {OpenMeeting} open @param {string} method @param {string} path @param {object} [body] */
function change(open, method, path, body) {
  return inDialog(async () => {
    await call(method, `/meetings/${open.id}/participants${path}`, body);
    await open.refresh();
  });
}

/** @param {OpenMeeting} open @param {Participant} participant */
function row(open, { person, role }) {
  const { id, name } = person;
  const onchange = async (/** @type {{target: HTMLSelectElement}} */ { target }) => {
    if (!(await change(open, "POST", "", { person: id, role: target.value }))) target.value = role;
  };
  const remove = async () =>
    (await change(open, "DELETE", `/${id}`)) && redrawAndFocus("participants");
  return h(
    "li",
    { key: id },
    h("span.about", null, h("strong", null, name), h("span.muted", null, identityOf(person))),
    open.isOwner && role !== "owner"
      ? [
          select(roles(), role, { "aria-label": t("share.roleOf", { name }), onchange }),
          iconButton("close", t("share.remove", { name }), remove),
        ]
      : h("span.muted", null, t(`role.${role}`)),
  );
}

/** @param {OpenMeeting} open @param {Person[]} people */
function adder(open, people) {
  const taken = new Set(open.participants.map(({ person }) => person.id));
  const others = people.filter(({ id, removed }) => !removed && !taken.has(id));
  if (!others.length) {
    const how = isAdministrator()
      ? h("a", { href: "/people" }, t("people.inviteAsk"))
      : t("share.askAdministrator");
    return h("p.muted", null, t("share.nobodyElse"), " ", how);
  }
  const choices = others.map(asChoice);
  const form = () => /** @type {HTMLFormElement} */ (document.querySelector("dialog form"));
  const add = async () =>
    form().reportValidity() &&
    (await change(open, "POST", "", fieldsOf(form()))) &&
    redrawAndFocus("participants");
  const person = { name: "person", required: true, key: others.length };
  return h(
    "div.adder",
    null,
    field(t("share.with"), select([["", t("choose")], ...choices], "", person)),
    select(roles(), "viewer", { name: "role", "aria-label": t("share.role") }),
    button(t("share.add"), add, { class: "primary" }),
  );
}

/** @param {OpenMeeting} open */
function leaver(open) {
  const leave = async () =>
    (await change(open, "DELETE", `/${installation.me?.id}`)) && navigate("/");
  return h(
    "div.entry",
    null,
    h("p.muted.about", null, t("share.leaveWarning")),
    button(t("share.leave"), leave, { class: "small" }),
  );
}

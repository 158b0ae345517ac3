// The administrator invites people, lets them back in, and removes them.

/** @import { Link, Person } from "../types.js" */
/** @import { OpenSettings } from "./index.js" */
import { asChoice, identityOf, installation, isAdministrator } from "../installation.js";
import { button, field, nameField, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { t } from "../words/index.js";
import { showLink } from "./secrets.js";

/** @param {OpenSettings} open @param {{people: Person[]}} answer */
export function people(open, { people }) {
  const present = people.filter((person) => !person.removed);
  const removed = people.filter((person) => person.removed);
  const rows = (/** @type {Person[]} */ some) =>
    h(
      "ul.card.rows",
      null,
      some.map((person) => row(open, person, present)),
    );
  return [
    h(
      "div.heading",
      null,
      h("h2", null, t("people.title")),
      button(t("people.invite"), () => invite(open), { icon: "plus", class: "small" }),
    ),
    h("p.muted", null, t("people.about")),
    rows(present),
    removed.length > 0 && [h("h3", null, t("people.removed")), rows(removed)],
  ];
}

/** @param {OpenSettings} open @param {Person} person @param {Person[]} present */
function row(open, person, present) {
  const { id, name, signs_in_with, removed } = person;
  /** @param {import("../words/index.js").Key} key @param {() => unknown} act */
  const action = (key, act) =>
    button(t(key), act, { key, class: "small quiet", "aria-describedby": `person-${id}` });
  const link = async () => {
    const made = await open.attempt("POST", `/people/${id}/link`);
    if (made) showLink(made);
  };
  const actions = removed
    ? [
        action("people.handOver", () => handOver(open, person, present)),
        action("people.restore", () => open.attempt("POST", `/people/${id}/restore`)),
      ]
    : [
        signs_in_with !== "provider" && action("people.rename", () => rename(open, person)),
        signs_in_with === "link" && action("people.newLink", link),
        !isAdministrator(person) && action("people.remove", () => remove(open, person)),
      ];
  return h(
    "li.entry",
    { key: id },
    h(
      "span.about",
      null,
      h("strong", { id: `person-${id}` }, name),
      h("span.muted", null, identityOf(person)),
    ),
    h("div.row", null, actions),
  );
}

/** @param {OpenSettings} open */
async function invite(open) {
  /** @type {Link | undefined} */
  let link;
  await ask({
    title: t("people.inviteAsk"),
    body: nameField(t("speakers.name")),
    action: t("people.makeLink"),
    save: async (fields) => (link = await open.change("POST", "/people", fields)),
  });
  if (link) showLink(link);
}

/** @param {OpenSettings} open @param {Person} person */
function rename(open, { id, name }) {
  /** @param {Record<string, string>} fields */
  async function save(fields) {
    const renamed = await open.change("PATCH", `/people/${id}`, fields);
    if (id === installation.me?.id) installation.me = renamed;
  }
  const body = nameField(t("speakers.name"), name);
  ask({ title: t("people.rename"), body, action: t("save"), save });
}

/** @param {OpenSettings} open @param {Person} person */
function remove(open, { id, name }) {
  ask({
    title: t("people.removeAsk"),
    body: h("p", null, t("people.removeWarning", { name })),
    action: t("people.remove"),
    danger: true,
    save: () => open.change("DELETE", `/people/${id}`),
  });
}

/** @param {OpenSettings} open @param {Person} person @param {Person[]} present */
async function handOver(open, { id, name }, present) {
  const heirs = present.map(asChoice);
  const isDone = await ask({
    title: t("people.handOver"),
    body: [
      h("p", null, t("people.handOverWarning", { name })),
      field(
        t("people.heir"),
        select([["", t("choose")], ...heirs], "", { name: "to", required: true }),
      ),
    ],
    action: t("people.handOverSure"),
    save: (fields) => open.change("POST", `/people/${id}/hand-over`, fields),
  });
  if (isDone) toast({ text: t("people.handedOver") });
}

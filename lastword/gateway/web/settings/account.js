// Who is signed in, signing out, and personal API tokens.

/** @import { ApiToken, Person } from "../types.js" */
/** @import { OpenSettings } from "./index.js" */
import { call, session } from "../api.js";
import { identityOf, installation } from "../installation.js";
import { capturing, unfinished } from "../recorder/recorders.js";
import { holdsAudio } from "../recording/index.js";
import { button, checkbox, field, nameField, note, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { date, period } from "../words/format.js";
import { t } from "../words/index.js";
import { showLink, showSecret } from "./secrets.js";

const LIFETIMES_DAYS = [7, 30, 90, 365];
const USUAL_DAYS = 90;

/** @param {OpenSettings} open @param {{tokens: ApiToken[]}} answer */
export function account(open, { tokens }) {
  const me = /** @type {Person} */ (installation.me);
  const link = async () => {
    const made = await open.attempt("POST", `/people/${me.id}/link`);
    if (made) showLink(made);
  };
  return [
    h(
      "section.card.entry",
      { "aria-label": t("account.title") },
      h("span.about", null, h("strong", null, me.name), h("span.muted", null, identityOf(me))),
      h(
        "div.row",
        null,
        me.signs_in_with !== "provider" && button(t("account.link"), link, { class: "small" }),
        button(t("signOut.action"), signOut, { class: "small" }),
      ),
    ),
    h(
      "div.heading",
      null,
      h("h2", null, t("tokens.title")),
      button(t("tokens.new"), () => makeToken(open), { icon: "plus", class: "small" }),
    ),
    h("p.muted", null, t("tokens.about")),
    tokens.length > 0 &&
      h(
        "ul.card.rows",
        null,
        tokens.map((token) => row(open, token)),
      ),
  ];
}

async function signOut() {
  const hasUnsent = !!unfinished() || (await holdsAudio());
  const body = [
    hasUnsent && note("warning", t("signOut.unsent")),
    checkbox(t("signOut.everywhere"), { name: "everywhere" }),
  ];
  /** @param {Record<string, string>} fields */
  async function save({ everywhere }) {
    await capturing()?.pause();
    await call("POST", "/sign-out", { everywhere: !!everywhere });
    session.signedOut = true;
  }
  const question = { title: t("signOut.ask"), body, action: t("signOut.action"), save };
  // A new page remembers no titles, names or words.
  if (await ask({ ...question, danger: hasUnsent })) location.assign("/");
}

/** @param {OpenSettings} open */
async function makeToken(open) {
  /** @type {[string, string][]} */
  const lifetimes = LIFETIMES_DAYS.map((days) => [String(days), period(days * 86_400)]);
  const body = [
    nameField(t("tokens.name")),
    field(t("tokens.lifetime"), select(lifetimes, String(USUAL_DAYS), { name: "days" })),
  ];
  let token = "";
  const save = async (/** @type {Record<string, string>} */ { name, days }) => {
    ({ token } = await open.change("POST", "/me/tokens", { name, days: Number(days) }));
  };
  await ask({ title: t("tokens.new"), body, action: t("tokens.make"), save });
  if (token) showSecret(t("tokens.yours"), t("tokens.once"), token);
}

/** @param {OpenSettings} open @param {ApiToken} token */
function row(open, { id, name, used_at, expires_at }) {
  const revoke = () =>
    ask({
      title: t("tokens.revokeAsk"),
      body: h("p", null, t("tokens.revokeWarning", { name })),
      action: t("tokens.revoke"),
      danger: true,
      save: () => open.change("DELETE", `/me/tokens/${id}`),
    });
  const facts = h(
    "span.facts",
    null,
    h("span", null, used_at ? t("tokens.used", { when: date(used_at) }) : t("tokens.unused")),
    h("span", null, t("tokens.expires", { when: date(expires_at) })),
  );
  return h(
    "li.entry",
    { key: id },
    h("span.about", null, h("strong", { id: `token-${id}` }, name), facts),
    button(t("tokens.revoke"), revoke, { class: "small quiet", "aria-describedby": `token-${id}` }),
  );
}

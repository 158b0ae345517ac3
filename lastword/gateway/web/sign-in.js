// The ways in for a visitor who is signed out: the team's provider, or a token or link to paste.

import { call, explain } from "./api.js";
import { recall, remember } from "./remembered.js";
import { field, note, submitting } from "./ui/controls.js";
import { h } from "./ui/dom.js";
import { redraw } from "./ui/draw.js";
import { isKey, t } from "./words/index.js";

/** @type {string | null} */
let provider = null;
/** @type {(() => string) | null} Worded when it is shown, as the language can change. */
let refusal = refusalInAddress();

/** The server leaves a token in the address only if it refused it. */
function refusalInAddress() {
  const query = new URLSearchParams(location.search);
  const key = query.has("token") ? "error.401" : `signIn.problem.${query.get("problem")}`;
  if (!isKey(key)) return null;
  history.replaceState(null, "", location.pathname + location.hash);
  return () => t(key);
}

/** A link to a line ends in a fragment, which does not survive the provider's pages. */
export function restoreFragment() {
  const left = recall("left") ?? "";
  if (left.startsWith(`${location.pathname}#`)) history.replaceState(null, "", left);
  if (left) remember("left", "");
}

async function findProvider() {
  try {
    ({ provider } = await call("GET", "/sign-in"));
  } catch (error) {
    refusal = () => explain(error).text;
  }
  redraw();
}

/** From `…/?token=X`, `…/join#X` or a bare X. @param {string} pasted */
function tokenIn(pasted) {
  if (!/^https?:/.test(pasted) || !URL.canParse(pasted)) return pasted;
  const { searchParams, hash } = new URL(pasted);
  return searchParams.get("token") ?? hash.slice(1);
}

/** @param {() => void} onSignedIn */
export function signInScreen(onSignedIn) {
  /** @param {Record<string, string>} fields */
  async function signIn({ pasted }) {
    try {
      await call("POST", "/sign-in", { token: tokenIn(pasted.trim()) });
      refusal = null;
      onSignedIn();
    } catch (error) {
      refusal = () => explain(error).text;
      redraw();
    }
  }
  const input = {
    name: "pasted",
    type: "password",
    required: true,
    autocomplete: "current-password",
  };
  return h(
    "form.card.stack.alone",
    { key: "sign-in", onsubmit: submitting(signIn), mounted: findProvider },
    h("h1", null, t("signIn.title")),
    refusal && h("div", { role: "alert" }, note("warning", refusal())),
    provider && providerLink(provider),
    h("p.muted", null, t(provider ? "signIn.or" : "signIn.how")),
    field(t("signIn.token"), h("input", input)),
    h("button.button", { class: !provider && "primary" }, t("signIn.action")),
  );
}

/** @param {string} name */
function providerLink(name) {
  const link = {
    href: `/api/sign-in/oidc?${new URLSearchParams({ next: location.pathname })}`,
    onclick: () => remember("left", location.pathname + location.hash),
  };
  return h("a.button.primary", link, t("signIn.with", { name }));
}

import { Refused } from "./answers.js";
import { call, explain } from "./api.js";
import { field, note, submitting } from "./ui/controls.js";
import { h } from "./ui/dom.js";
import { redraw } from "./ui/draw.js";
import { t } from "./words/index.js";

// The server leaves a token in the address only if it refused it.
/** @type {unknown} */
let refusal = new URLSearchParams(location.search).has("token") && new Refused(401);
if (refusal) history.replaceState(null, "", location.pathname);

/** @param {() => void} onSignedIn */
export function signInScreen(onSignedIn) {
  /** @param {Record<string, string>} fields */
  async function signIn({ pasted }) {
    const [, query] = pasted.trim().match(/^https?:[^?]*\?(.*)/) ?? [];
    const token = new URLSearchParams(query).get("token") ?? pasted.trim();
    try {
      await call("POST", "/sign-in", { token });
      refusal = null;
      onSignedIn();
    } catch (error) {
      refusal = error;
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
    { key: "sign-in", onsubmit: submitting(signIn) },
    h("h1", null, t("signIn.title")),
    h("p.muted", null, t("signIn.how")),
    field(t("signIn.token"), h("input", input)),
    !!refusal && h("div", { role: "alert" }, note("warning", explain(refusal).text)),
    h("button.button.primary", null, t("signIn.action")),
  );
}

// An invitation works once and replaces any present session, so only a click spends it.

/** @import { Person } from "./types.js" */
import { Refused } from "./answers.js";
import { call, explain } from "./api.js";
import { installation, readInstallation } from "./installation.js";
import { note, submitting } from "./ui/controls.js";
import { h } from "./ui/dom.js";
import { redraw } from "./ui/draw.js";
import { t } from "./words/index.js";

export class Invitation {
  /** @type {Person | null} */ #person = null;
  /** @type {unknown} */ #problem = null;
  #secret = { token: location.hash.slice(1) };

  constructor() {
    history.replaceState(null, "", location.pathname);
    this.#attempt(async () => {
      await readInstallation().catch(() => {}); // Most who come here are signed out.
      this.#person = await call("POST", "/sign-in/preview", this.#secret);
    });
  }

  /** @param {() => Promise<void>} work */
  async #attempt(work) {
    await work().catch((error) => (this.#problem = error));
    redraw();
  }

  /** @param {() => void} onSignedIn */
  screen(onSignedIn) {
    const [person, problem, { me }] = [this.#person, this.#problem, installation];
    if (!person && !problem) return null;
    const isSpent = problem instanceof Refused && problem.status === 401;
    const accept = () =>
      this.#attempt(() => call("POST", "/sign-in", this.#secret).then(onSignedIn));
    return h(
      "form.card.stack.alone",
      { key: "join", onsubmit: submitting(accept) },
      h("h1", null, t("join.title")),
      !!problem &&
        h(
          "div",
          { role: "alert" },
          note("warning", isSpent ? t("join.spent") : explain(problem).text),
        ),
      person && !isSpent
        ? [
            h("p.muted", null, t("join.once")),
            me && me.id !== person.id && note("warning", t("join.replaces", { name: me.name })),
            h("button.button.primary", null, t("join.continue", { name: person.name })),
          ]
        : h("a.button", { href: "/" }, t(me ? "meeting.all" : "signIn.title")),
    );
  }
}

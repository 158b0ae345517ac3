// The account, and what the administrator looks after.

/** @import { Child } from "../ui/dom.js" */
import { call, explain, report } from "../api.js";
import { installation, isAdministrator, readInstallation } from "../installation.js";
import { note } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redraw } from "../ui/draw.js";
import { icon } from "../ui/icons.js";
import { t } from "../words/index.js";
import { account } from "./account.js";
import { people } from "./people.js";
import { vocabulary } from "./vocabulary.js";

/** @typedef {"account" | "people" | "vocabulary"} Tab */

/** @type {Record<Tab, {reads: string, view: (open: OpenSettings, answer: any) => Child}>} */
const TABS = {
  account: { reads: "/me/tokens", view: account },
  people: { reads: "/people", view: people },
  vocabulary: { reads: "/vocabulary", view: vocabulary },
};
const NAMES = /** @type {Tab[]} */ (Object.keys(TABS));

export const tabInAddress = () => NAMES.find((name) => location.pathname === `/${name}`);

export class OpenSettings {
  /** @type {unknown} */ #answer = null;
  /** @type {unknown} */ #problem = null;

  /** @param {Tab} tab */
  constructor(tab) {
    this.tab = tab;
    this.refresh();
  }

  async refresh() {
    try {
      await readInstallation();
      this.#answer = await call("GET", TABS[this.tab].reads);
      this.#problem = null;
    } catch (error) {
      this.#problem = error;
    }
    await redraw();
  }

  /**
   * Resolves with the server's answer, once the result is on the screen.
   * @param {string} method @param {string} path @param {object} [body]
   */
  async change(method, path, body) {
    const answer = await call(method, path, body);
    await this.refresh();
    return answer;
  }

  /** For a change with no dialog to show a refusal in. @param {string} method @param {string} path */
  attempt(method, path) {
    return this.change(method, path).catch(report);
  }

  screen() {
    const isAllowed = this.tab === "account" || isAdministrator();
    const link = (/** @type {Tab} */ name) =>
      h("a", { href: `/${name}`, "aria-current": name === this.tab && "page" }, t(`${name}.title`));
    const content = [
      !!this.#problem && note("warning", explain(this.#problem).text),
      !!this.#answer && isAllowed && TABS[this.tab].view(this, this.#answer),
    ];
    return h(
      "div.settings.stack",
      { key: "settings" },
      h("a.back", { href: "/" }, icon("back"), t("meeting.all")),
      h("h1", null, t("settings.title")),
      isAdministrator() && h("nav.tabs", { "aria-label": t("settings.title") }, NAMES.map(link)),
      h(
        "div.stack",
        { key: this.tab },
        installation.me && !isAllowed ? note("info", t("settings.administratorOnly")) : content,
      ),
    );
  }
}

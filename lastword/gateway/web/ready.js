// Tells a person that a meeting needs them, wherever they are looking.

/** @import { State, Summary } from "./types.js" */
import { isWorking } from "./states.js";
import { button } from "./ui/controls.js";
import { redraw } from "./ui/draw.js";
import { navigate, pathOf } from "./ui/router.js";
import { toast } from "./ui/toasts.js";
import { isKey, t } from "./words/index.js";

/** @type {Map<string, State>} */
const lastSeen = new Map();

/** @typedef {{text: string, detail: string, href: string, problem?: boolean}} News */

/** @type {News[]} */
const unseen = [];

/** What happened while the tab was hidden, for its title. */
export const unseenNews = () => (unseen.findLast((news) => news.problem) ?? unseen.at(-1))?.text;

export const anyIsWorking = () => [...lastSeen.values()].some((state) => isWorking({ state }));

/** @param {string} meetingId */
export const forget = (meetingId) => lastSeen.delete(meetingId);

/** Call it with each meeting that is read. @param {Summary} meeting */
export function observe({ id, state, title }) {
  const before = lastSeen.get(id) ?? state;
  lastSeen.set(id, state);
  const key = `ready.${state}`;
  if (before === state || before === "confirmed" || !isKey(key)) return;
  tell({ text: t(key), detail: title, href: pathOf(id) });
}

/** @param {News} news */
export function tell(news) {
  if (!document.hidden) return toast(news);
  unseen.push(news);
  redraw();
  if (globalThis.Notification?.permission !== "granted") return;
  try {
    new Notification(news.text, { body: news.detail, tag: news.href }).onclick = () => {
      focus();
      navigate(news.href);
    };
  } catch {
    // Android lets only a service worker notify. The tab's title still does.
  }
}

export function notifyButton() {
  if (globalThis.Notification?.permission !== "default") return null;
  const askPermission = () => Notification.requestPermission().then(redraw);
  return button(t("ready.notify"), askPermission, { icon: "bell", class: "small quiet" });
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) unseen.splice(0).forEach(toast);
});

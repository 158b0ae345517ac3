// The page's language: the one that was chosen, else the browser's.

import { recall, remember } from "../remembered.js";
import { redraw } from "../ui/draw.js";
import en from "./en.js";
import ko from "./ko.js";

/** @typedef {keyof typeof en} Key */

/** @type {Record<string, Record<Key, string>>} */
const WORDS = { en, ko };

export let language =
  [recall("language") ?? "", ...navigator.languages]
    .map((tag) => tag.split("-")[0])
    .find((code) => code in WORDS) ?? "en";

/** @param {string} code */
export function setLanguage(code) {
  language = code;
  remember("language", code);
  redraw();
}

/** @param {string} key @returns {key is Key} */
export const isKey = (key) => key in en;

/**
 * Fills in `{name}`. Of `singular|plural`, `count` picks one.
 * @param {Key} key @param {Record<string, string | number>} [values]
 */
export function t(key, values = {}) {
  const [singular, plural = singular] = WORDS[language][key].split("|");
  const form = values.count === 1 ? singular : plural;
  return form.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

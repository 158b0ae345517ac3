import { language, t } from "./index.js";

// The most spoken of the recogniser's languages. It detects the others, and the API takes them all.
const OFFERED =
  "ar cs da de el en es fi fr he hi hu id it ja ko ms nl no pl pt ro ru sv th tr uk vi zh";

/** The browser's variety of the page's language, so that dates come in their usual order. */
const locale = () => navigator.languages.find((tag) => tag.startsWith(language)) ?? language;

/** A place on the timeline: `4:05`, `1:04:05`. @param {number} position_ms */
export function position(position_ms) {
  const [hours, minutes, seconds] = split(Math.floor(position_ms / 1000));
  const padded = (/** @type {number} */ part) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(seconds)}`;
}

/** A length, in its two largest units: `4 min 5 s`. @param {number} length_ms */
export function duration(length_ms) {
  const isBrief = length_ms < 1000;
  const [hours, minutes, seconds] = isBrief
    ? [0, 0, Math.ceil(length_ms / 100) / 10]
    : split(Math.floor(length_ms / 1000));
  const parts = [
    hours && t("unit.hours", { count: hours }),
    minutes && t("unit.minutes", { count: minutes }),
    !hours && (seconds || !minutes) && t("unit.seconds", { count: seconds }),
  ];
  return parts.filter(Boolean).join(" ");
}

/** A setting's length of time, in days if it is a number of them. @param {number} length_s */
export function period(length_s) {
  const count = length_s / 86_400;
  return Number.isInteger(count) ? t("unit.days", { count }) : duration(length_s * 1000);
}

/** @param {string[]} items */
export const list = (items) => new Intl.ListFormat(locale()).format(items);

/** @param {number} seconds */
const split = (seconds) => [
  Math.floor(seconds / 3600),
  Math.floor(seconds / 60) % 60,
  seconds % 60,
];

/** @type {Map<string, Intl.DateTimeFormat>} Making one takes a hundred times as long as using it. */
const dateFormats = new Map();

/** @param {Intl.DateTimeFormatOptions} options */
const dates = (options) => (/** @type {string | number} */ when) => {
  const key = JSON.stringify([language, options]);
  const format = dateFormats.get(key) ?? new Intl.DateTimeFormat(locale(), options);
  dateFormats.set(key, format);
  return format.format(new Date(when));
};

export const day = dates({ dateStyle: "full" });
export const date = dates({ dateStyle: "medium" });
export const time = dates({ timeStyle: "short" });
export const dayAndTime = dates({ dateStyle: "medium", timeStyle: "short" });

/** @param {number} bytes */
export const megabytes = (bytes) => `${(bytes / 1024 ** 2).toLocaleString(locale())}\u00a0MB`;

/** Rounded down, so that 100% means all of it. @param {number} share */
export const percent = (share) => `${Math.floor(share * 100)}%`;

/** @param {string | null} also A code that must be among them. @returns {[string, string][]} */
export function languageChoices(also) {
  const names = new Intl.DisplayNames(locale(), { type: "language" });
  return [...new Set([...OFFERED.split(" "), also || "en"])]
    .map((code) => /** @type {[string, string]} */ ([code, names.of(code) ?? code]))
    .sort(([, one], [, other]) => one.localeCompare(other, language));
}

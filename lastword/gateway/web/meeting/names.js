// Speakers are stored as references, and get their names and colours only when they are shown.

/** @import { Meeting } from "../types.js" */
import { t } from "../words/index.js";

const REFERENCE = /\{(SPEAKER_\d+)\}/g;
const COLOURS = 8;

/** @param {string} speakerId */
const numberOf = (speakerId) => Number(speakerId.split("_")[1]);

/** @param {string} speakerId */
export const unnamed = (speakerId) => t("speakers.unnamed", { number: numberOf(speakerId) + 1 });

/** @param {Meeting} meeting @param {string} speakerId */
export function nameOf({ speakers }, speakerId) {
  return speakers.find(({ id }) => id === speakerId)?.name ?? unnamed(speakerId);
}

/** @param {string | null} speakerId */
export const colourOf = (speakerId) => speakerId && `voice-${numberOf(speakerId) % COLOURS}`;

/** @param {Meeting} meeting @returns {[id: string, name: string][]} */
export const everyone = (meeting) => meeting.speakers.map(({ id }) => [id, nameOf(meeting, id)]);

/** For text in which the server wrote an unnamed speaker's id. @param {string} text */
export const withoutIds = (text) => text.replace(/\bSPEAKER_\d+/g, unnamed);

/** @param {Meeting} meeting @param {string} template */
export function withNames(meeting, template) {
  return template.replace(REFERENCE, (_, speakerId) => nameOf(meeting, speakerId));
}

/**
 * The way back, after an edit: the names that stood for references become references again.
 * @param {Meeting} meeting @param {string} template As it was. @param {string} edited
 */
export function withReferences(meeting, template, edited) {
  const references = new Map(
    [...template.matchAll(REFERENCE)].map(([reference, id]) => [nameOf(meeting, id), reference]),
  );
  if (!references.size) return edited;
  const names = [...references.keys()]
    .sort((one, other) => other.length - one.length)
    .map((name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  // "Al" is not in "Also", but a Korean particle follows a name with no space.
  const whole = `(?<![\\p{L}\\d])(?:${names.join("|")})(?![\\p{Script=Latin}\\d])`;
  return edited.replace(new RegExp(whole, "gu"), (name) => references.get(name) ?? name);
}

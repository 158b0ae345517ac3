// Who is signed in, and what this installation does with audio. Read once for each sign-in.

/** @import { Destination, Person } from "./types.js" */
import { call } from "./api.js";
import { t } from "./words/index.js";

/** @param {string} name */
const setting = (name) => Number(document.querySelector(`[name=${name}]`)?.getAttribute("content"));

export const installation = {
  maxUploadBytes: setting("max-upload-bytes"),
  keepAudio_s: setting("keep-audio-s"),
  /** @type {Person | null} */ me: null,
  /** @type {Destination[]} */ destinations: [],
};

/** @type {Promise<Person> | null} */
let reading = null;
/** @type {(me: Person) => unknown} */
let onRead = () => {};

/** @param {typeof onRead} listener */
export function whenSignedIn(listener) {
  onRead = listener;
}

/** Resolves with the caller. After a failure, the next call asks again. */
export function readInstallation() {
  reading ??= Promise.all([call("GET", "/me"), call("GET", "/outside")]).then(
    ([me, { destinations }]) => {
      Object.assign(installation, { me, destinations });
      onRead(me);
      return me;
    },
    (error) => {
      reading = null;
      throw error;
    },
  );
  return reading;
}

export function forgetInstallation() {
  reading = installation.me = null;
}

export const isAdministrator = (person = installation.me) => person?.signs_in_with === "token";

/** A provider's users choose their own names, so a name proves nothing. @param {Person} person */
export const identityOf = ({ email, signs_in_with }) => email ?? t(`people.${signs_in_with}`);

/** For a list to pick from. @param {Person} person @returns {[id: string, label: string]} */
export const asChoice = (person) => [person.id, `${person.name} (${identityOf(person)})`];

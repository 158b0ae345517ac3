// How this browser records. The microphone and the language are remembered between visits.

import { canShareSound, listMicrophones } from "../recording/index.js";
import { recall, remember } from "../remembered.js";
import { checkbox, field, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redraw } from "../ui/draw.js";
import { termsField, termsIn } from "../vocabulary.js";
import { languageChoices } from "../words/format.js";
import { t } from "../words/index.js";

const preferences = {
  microphone: recall("microphone") ?? "",
  spoken: recall("spoken") ?? "auto",
  shareSound: false,
  vocabulary: "",
};

/** The fields of a new meeting, recorded or uploaded. */
export const meetingOptions = () => ({
  language: preferences.spoken,
  vocabulary: termsIn(preferences.vocabulary),
});

/** @type {{deviceId: string, label: string}[]} */
let microphones = [];

export async function findMicrophones() {
  microphones = (await listMicrophones()).filter(({ deviceId }) => deviceId !== "default");
  redraw();
}

/** A microphone that is no longer there gives way to the system's. */
export function startOptions() {
  const chosen = microphones.find(({ deviceId }) => deviceId === preferences.microphone);
  return { deviceId: chosen?.deviceId, shareSound: preferences.shareSound };
}

/** @param {"microphone" | "spoken"} name @param {[string, string][]} choices */
function remembered(name, choices) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => {
    preferences[name] = target.value;
    remember(name, target.value);
  };
  return field(t(`record.${name}`), select(choices, preferences[name], { onchange }));
}

export function microphoneField() {
  return remembered("microphone", [
    ["", t("record.defaultMicrophone")],
    ...microphones.map(
      ({ deviceId, label }) => /** @type {[string, string]} */ ([deviceId, label]),
    ),
  ]);
}

export function spokenField() {
  const chosen = preferences.spoken === "auto" ? null : preferences.spoken;
  return remembered("spoken", [["auto", t("record.detect")], ...languageChoices(chosen)]);
}

export function shareField() {
  if (!canShareSound()) return null;
  const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    preferences.shareSound = target.checked;
  };
  return checkbox(t("record.share"), { checked: preferences.shareSound, onchange });
}

/** Open whenever it has terms, so that none is applied unseen. */
export function vocabularyField() {
  const oninput = (/** @type {{target: HTMLTextAreaElement}} */ { target }) => {
    preferences.vocabulary = target.value;
  };
  const mounted = (/** @type {HTMLDetailsElement} */ node) => {
    node.open = !!preferences.vocabulary;
  };
  return h(
    "details",
    { mounted },
    h("summary", null, t("vocabulary.forNew")),
    termsField(preferences.vocabulary, { oninput }),
  );
}

navigator.mediaDevices?.addEventListener("devicechange", findMicrophones);
findMicrophones();

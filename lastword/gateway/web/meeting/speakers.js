// Naming and merging speakers. Unless the audio is kept, their words must tell who they are.

/** @import { Meeting, SpeakerChoices } from "../types.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { button, select, submitting } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { redrawAndFocus } from "../ui/draw.js";
import { duration, position } from "../words/format.js";
import { t } from "../words/index.js";
import { jumpTo } from "./jump.js";
import { colourOf, everyone, nameOf, unnamed } from "./names.js";
import { playButton } from "./player.js";

const SUGGESTIONS = 4;

/** @param {OpenMeeting} open */
export async function openSpeakers(open) {
  open.isNamingSpeakers = true;
  await open.refresh();
  document.getElementById(`name-${open.choices?.speakers[0]?.id}`)?.focus();
}

/** @param {OpenMeeting} open @param {Meeting} meeting */
export function speakersPanel(open, meeting) {
  const { choices } = open;
  if (!open.isNamingSpeakers || !choices) return null;
  const isAwaited = meeting.state === "awaiting_speakers";

  /** Each name was sent as it was typed. This catches one that failed. @param {Record<string, string>} typed */
  async function finish(typed) {
    await open.refresh();
    for (const { id, name } of open.meeting?.speakers ?? []) {
      const isLost = !name && typed[id]?.trim();
      if (isLost && !(await rename(open, id, typed[id]))) return;
    }
    await leave();
  }

  async function leave() {
    if (isAwaited && !(await open.change("POST", "/speakers/confirm"))) return;
    open.isNamingSpeakers = false;
    open.choices = null;
    redrawAndFocus("open-speakers");
  }

  return h(
    "form.card.stack.speakers",
    { "aria-labelledby": "speakers", onsubmit: submitting(finish) },
    h(
      "div",
      null,
      h("h2", { id: "speakers" }, t("speakers.title")),
      h("p.muted", null, t(isAwaited ? "speakers.whyNow" : "speakers.why")),
    ),
    h(
      "div.cards",
      null,
      choices.speakers.map((speaker) => card(open, meeting, speaker, choices.known_names)),
    ),
    h(
      "datalist",
      { id: "names" },
      choices.known_names.map((value) => h("option", { value })),
    ),
    h(
      "div.row",
      null,
      h("button.button.primary", null, t(isAwaited ? "speakers.confirm" : "speakers.done")),
      isAwaited && button(t("speakers.skip"), leave, { class: "quiet" }),
    ),
  );
}

/** @param {OpenMeeting} open @param {string} id @param {string} name */
const rename = (open, id, name) => open.change("PATCH", `/speakers/${id}`, { name });

/**
 * @param {OpenMeeting} open @param {Meeting} meeting
 * @param {SpeakerChoices["speakers"][number]} speaker @param {string[]} earlierNames
 */
function card(open, meeting, { id, name, speech_ms, quotes }, earlierNames) {
  const fieldId = `name-${id}`;
  const others = everyone(meeting).filter(([other]) => other !== id);
  /** @param {string} earlier */
  const suggest = (earlier) => {
    const onclick = () => {
      /** @type {HTMLInputElement} */ (document.getElementById(fieldId)).value = earlier;
      rename(open, id, earlier);
      redrawAndFocus(fieldId);
    };
    return h("button.chip", { type: "button", key: earlier, onclick }, earlier);
  };
  return h(
    "div.speaker",
    { key: id, class: colourOf(id), role: "group", "aria-label": unnamed(id) },
    h(
      "div.heading",
      null,
      h("label.who", { for: fieldId }, unnamed(id)),
      h("span.time", null, duration(speech_ms)),
    ),
    h("input", {
      id: fieldId,
      name: id,
      value: name ?? "",
      list: "names",
      maxlength: 200,
      autocomplete: "off",
      placeholder: t("speakers.name"),
      onchange: (/** @type {{target: HTMLInputElement}} */ event) =>
        rename(open, id, event.target.value),
      onkeydown: toNextName,
    }),
    earlierNames.length > 0 &&
      h("div.chips", null, earlierNames.slice(0, SUGGESTIONS).map(suggest)),
    h(
      "ul.quotes",
      null,
      quotes.map((quote) =>
        h(
          "li",
          null,
          meeting.audio_kept_until
            ? playButton(open, quote, { isSample: true })
            : button(position(quote.start_ms), () => jumpTo(open, quote.id), {
                class: "chip time",
              }),
          h("q", { lang: quote.language }, quote.text),
        ),
      ),
    ),
    others.length > 0 &&
      button(t("speakers.merge"), () => merge(open, nameOf(meeting, id), id, others), {
        class: "small quiet",
      }),
  );
}

/** Enter would otherwise confirm them all after the first. @param {KeyboardEvent & {target: Element}} event */
function toNextName(event) {
  const next = event.target.closest(".speaker")?.nextElementSibling?.querySelector("input");
  if (event.key !== "Enter" || event.isComposing || !next) return;
  event.preventDefault();
  next.focus();
}

/** @param {OpenMeeting} open @param {string} name @param {string} id @param {[string, string][]} others */
async function merge(open, name, id, others) {
  const body = [
    h("p", null, t("speakers.mergeWarning", { name })),
    select(others, others[0][0], { name: "into", "aria-label": t("speakers.mergeInto") }),
  ];
  const answer = await ask({
    title: t("speakers.mergeAsk"),
    body,
    action: t("speakers.mergeSure"),
  });
  if (answer && (await open.change("POST", `/speakers/${id}/merge`, answer))) {
    redrawAndFocus(`name-${answer.into}`);
  }
}

// One click on the first screen makes a meeting and records it.

/** @import { ProblemCode } from "../recording/index.js" */
import { call, report } from "../api.js";
import { disclosure } from "../disclosure.js";
import { installation } from "../installation.js";
import { whyNotHere } from "../recording/index.js";
import { button, note } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redraw } from "../ui/draw.js";
import { navigate, pathOf } from "../ui/router.js";
import { dayAndTime } from "../words/format.js";
import { t } from "../words/index.js";
import {
  meetingOptions,
  microphoneField,
  shareField,
  spokenField,
  vocabularyField,
} from "./preferences.js";
import { capturing, record, recorderOf } from "./recorders.js";

/** @type {ProblemCode | null} */
let problem = whyNotHere();
let isStarting = false;

async function start() {
  if (isStarting || whyNotHere()) return;
  isStarting = true;
  problem = null;
  redraw();
  await recordNewMeeting().catch(report);
  isStarting = false;
  redraw();
}

async function recordNewMeeting() {
  const title = t("record.newTitle", { when: dayAndTime(Date.now()) });
  const meeting = await call("POST", "/meetings", { title, ...meetingOptions() });
  if (await record(meeting)) return navigate(pathOf(meeting.id));
  problem = recorderOf(meeting).problem;
  await call("DELETE", `/meetings/${meeting.id}`);
}

export function starter() {
  const { keepAudio_s } = installation;
  const busy = capturing();
  const isUnavailable = isStarting || !!whyNotHere();
  return h(
    "section.card.starter",
    null,
    h(
      "div.pitch",
      null,
      h("h1", null, t(busy ? "record.underWay" : "record.title")),
      h("p.muted", null, t(keepAudio_s ? "record.promiseKept" : "record.promise")),
    ),
    busy
      ? h("a.button.large", { href: pathOf(busy.meetingId) }, t("record.return"))
      : button(t("record.start"), start, {
          icon: "record",
          class: "large record",
          "aria-disabled": String(isUnavailable),
        }),
    disclosure(keepAudio_s),
    h(
      "div.messages",
      { role: "status" },
      isStarting && h("p.muted.working", null, t("record.starting")),
      problem && note("warning", t(`problem.${problem}`)),
    ),
    !busy &&
      h("div.options", null, microphoneField(), spokenField(), shareField(), vocabularyField()),
  );
}

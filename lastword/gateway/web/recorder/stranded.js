// Audio that the server would not take is offered on every screen until its owner decides.

/** @import { StrandedAudio } from "../recording/index.js" */
import { report, session } from "../api.js";
import { stranded } from "../recording/index.js";
import { button, note } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { redraw } from "../ui/draw.js";
import { navigate, pathOf } from "../ui/router.js";
import { dayAndTime, duration } from "../words/format.js";
import { t } from "../words/index.js";

/** @type {StrandedAudio[]} */
let offers = [];
let isUploading = false;

export async function findStranded() {
  offers = await stranded.list();
  redraw();
}

/** @param {string} id @param {string} when */
async function upload(id, when) {
  if (isUploading) return;
  isUploading = true;
  redraw();
  await stranded
    .uploadAsNewMeeting(id, { title: t("stranded.title", { when }) })
    .then((meetingId) => navigate(pathOf(meetingId)), report);
  isUploading = false;
  redraw();
}

/** @param {string} id */
async function discard(id) {
  const question = { title: t("stranded.discardAsk"), body: h("p", null, t("stranded.onlyCopy")) };
  if (await ask({ ...question, action: t("stranded.discard"), danger: true })) stranded.discard(id);
}

export function strandedOffers() {
  if (session.signedOut) offers = [];
  return h("div.stack.stranded", { role: "status" }, offers.map(offer));
}

/** @param {StrandedAudio} audio */
function offer({ id, recordedAt, durationMs, reason }) {
  const when = dayAndTime(recordedAt.getTime());
  const what = t("stranded.what", { length: duration(durationMs), when });
  return note(
    "warning",
    h(
      "p",
      { mounted: () => scrollTo(0, 0) },
      h("strong", null, what),
      " ",
      t(`stranded.${reason}`),
    ),
    h(
      "div.row",
      null,
      button(t("stranded.upload"), () => upload(id, when), {
        class: "small primary",
        "aria-disabled": String(isUploading),
      }),
      button(t("stranded.download"), () => stranded.download(id).catch(report), { class: "small" }),
      button(t("stranded.discard"), () => discard(id), { class: "small quiet" }),
    ),
  );
}

stranded.addEventListener("change", findStranded);

/** @import { Meeting, State } from "../types.js" */
import { notifyButton } from "../ready.js";
import { isWorking } from "../states.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { percent } from "../words/format.js";
import { t } from "../words/index.js";

const STAGES = /** @type {const} */ (["transcript", "speakers", "minutes", "review"]);

/** @type {Partial<Record<State, number>>} */
const REACHED = {
  diarizing: 1,
  awaiting_speakers: 1,
  summarizing: 2,
  awaiting_review: 3,
  confirmed: 4,
};

/** @param {Meeting} meeting */
export function stages(meeting) {
  const { state, segments, speakers, minutes, notices, progress } = meeting;
  const stoppedAt = notices.some(({ code }) => code.startsWith("minutes_")) ? 2 : 0;
  const reached = state === "failed" ? stoppedAt : (REACHED[state] ?? 0);
  const gaveResult = [segments.length, speakers.length, minutes, true];
  const steps = STAGES.map((stage, index) => {
    const past = gaveResult[index] ? "done" : "none";
    const present = state === "failed" ? "failed" : isWorking(meeting) ? "working" : "yours";
    const status = index < reached ? past : index === reached ? present : "later";
    return h(
      "li",
      { class: status, "aria-current": index === reached && "step" },
      h(
        "span.mark",
        { role: "img", "aria-label": t(`stage.${status}`) },
        status === "done" && icon("check"),
      ),
      t(`stage.${stage}`),
    );
  });
  const share = state === "ended" && progress.windows > 1 && progress.settled / progress.windows;
  return [
    h("ol.stages", { "aria-label": t("stage.all") }, steps),
    h(
      "p.now",
      { class: state },
      h("span", { role: "status" }, t(`state.${state}`)),
      share !== false && h("span.muted", null, percent(share)),
    ),
    isWorking(meeting) && notifyButton(),
  ];
}

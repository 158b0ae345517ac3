/** @import { Summary } from "./types.js" */
import { h } from "./ui/dom.js";
import { t } from "./words/index.js";

/** @param {Pick<Summary, "state">} meeting */
export const canRecord = ({ state }) => ["not_started", "in_progress", "paused"].includes(state);

/** The machine has the next move. @param {Pick<Summary, "state">} meeting */
export const isWorking = ({ state }) => ["ended", "diarizing", "summarizing"].includes(state);

/** @param {Summary} meeting */
export const isAtRest = ({ state }) => ["awaiting_review", "confirmed", "failed"].includes(state);

/** @param {Summary} meeting */
export const badge = ({ state }) => h("span.badge", { class: state }, t(`state.${state}`));

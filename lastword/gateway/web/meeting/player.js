// Kept audio is one file on the meeting's timeline, so a line's start is a place in it.

/** @import { Meeting, Segment } from "../types.js" */
/** @import { Props } from "../ui/dom.js" */
/** @import { OpenMeeting } from "./open-meeting.js" */
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redraw } from "../ui/draw.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toasts.js";
import { position } from "../words/format.js";
import { t } from "../words/index.js";

const element = () => /** @type {HTMLAudioElement} */ (document.querySelector("audio"));

export class Player {
  /** @type {string | null} The line that is being heard. */ sounding = null;
  #isShown = false;
  /** @type {Segment | null} A sample, which ends with its line. */ #only = null;

  /** @param {Segment} line @param {boolean} isSample */
  async toggle(line, isSample) {
    if (this.sounding === line.id) return element().pause();
    this.#only = isSample ? line : null;
    await this.play(line.start_ms);
  }

  /** @param {number} from_ms */
  async play(from_ms) {
    this.#isShown = true;
    await redraw();
    const audio = element();
    if (audio.error) audio.load();
    audio.currentTime = from_ms / 1000;
    // A pause rejects it too. A real failure comes as an event.
    await audio.play().catch(() => {});
  }

  close() {
    this.#isShown = false;
    this.sounding = this.#only = null;
    redraw();
  }

  /** @param {Meeting} meeting @param {HTMLAudioElement} audio */
  #follow({ segments }, audio) {
    const at_ms = Math.round(audio.currentTime * 1000);
    if (this.#only && !audio.seeking && at_ms >= this.#only.end_ms) audio.pause();
    if (audio.paused) this.#only = null;
    const line = this.#only ?? segments.findLast(({ start_ms }) => start_ms <= at_ms);
    const sounding = audio.paused ? null : (line?.id ?? null);
    if (sounding === this.sounding) return;
    this.sounding = sounding;
    redraw();
  }

  /** @param {Meeting} meeting */
  bar(meeting) {
    if (!this.#isShown) return null;
    const follow = (/** @type {{target: HTMLAudioElement}} */ { target }) =>
      this.#follow(meeting, target);
    const audio = h("audio", {
      src: `/api/meetings/${meeting.id}/audio`,
      controls: true,
      controlslist: "nodownload",
      "aria-label": t("player.title"),
      onplay: follow,
      onpause: follow,
      ontimeupdate: follow,
      onerror: () => toast({ text: t("player.failed"), problem: true }),
    });
    const close = iconButton("close", t("player.close"), () => this.close());
    return h("div.player", null, audio, close);
  }
}

/**
 * A line's time, which plays from there.
 * @param {OpenMeeting} open @param {Segment} line @param {Props & {isSample?: boolean}} [props]
 */
export function playButton({ player }, line, { isSample = false, ...props } = {}) {
  const [at, isSounding] = [position(line.start_ms), player.sounding === line.id];
  const label = t(isSample ? "player.sample" : "player.from", { at });
  const naming = { "aria-label": label, title: label, "aria-pressed": String(isSounding) };
  return h(
    "button.time.play",
    { type: "button", onclick: () => player.toggle(line, isSample), ...naming, ...props },
    icon(isSounding ? "pause" : "play"),
    at,
  );
}

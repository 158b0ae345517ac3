// The meeting on the screen: what the server says of it, and what the person is doing with it.

/** @import { Caption, Meeting, Participant, Role, Segment, SpeakerChoices } from "../types.js" */
/** @import { ItemDraft } from "./item-editor.js" */
import { Refused } from "../answers.js";
import { call, report } from "../api.js";
import { readInstallation } from "../installation.js";
import { watchMeeting } from "../live.js";
import { forget, observe } from "../ready.js";
import { redraw } from "../ui/draw.js";
import { inBlocks } from "./blocks.js";
import { jumpTo } from "./jump.js";
import { Player } from "./player.js";

const RETRY_MS = 3_000;
const NEAR_THE_END_PX = 120;

export class OpenMeeting {
  /** @type {Meeting | null} */ meeting = null;
  /** @type {Map<string, Segment>} */ lines = new Map();
  /** @type {ReturnType<typeof inBlocks>} */ blocks = [];
  /** @type {Caption[]} */ captions = [];
  /** @type {SpeakerChoices | null} */ choices = null;
  /** @type {Participant[]} The owner is the first. */ participants = [];
  /** @type {Role | undefined} */ role;
  /** @type {unknown} Why the last reading failed. */ problem = null;

  isRenaming = false;
  isNamingSpeakers = false;
  /** @type {string | null} */ editedLine = null;
  /** @type {string | null} The one line that Tab stops at. */ currentLine = null;
  /** @type {string[]} */ highlighted = [];
  /** @type {string | null} The element that a jump into the transcript left. */ cameFrom = null;
  /** @type {ItemDraft | null} */ draft = null;
  player = new Player();

  /** @type {string | null} The line to show once the meeting is read. */ #landing = null;
  #turn = Promise.resolve();
  #isClosed = false;
  #retry = 0;
  #stopWatching;

  /** @param {string} id */
  constructor(id) {
    this.id = id;
    this.#stopWatching = watchMeeting(id, {
      onChange: () => this.refresh(),
      onCaptions: (captions) => {
        this.captions = captions;
        this.#draw();
      },
    });
  }

  close() {
    this.#isClosed = true;
    this.#stopWatching();
  }

  get isGone() {
    return this.problem instanceof Refused && this.problem.status === 404;
  }

  get canEdit() {
    return this.role !== "viewer";
  }

  get isOwner() {
    return this.role === "owner";
  }

  /** Reads the meeting, and shows that line if it is there. @param {string | null} lineId */
  landOn(lineId) {
    this.#landing = lineId;
    return this.refresh();
  }

  refresh() {
    return this.#inTurn(() => this.#read());
  }

  /**
   * Resolves with whether the server took it, once the result is on the screen.
   * @param {string} method @param {string} path @param {object} [body]
   */
  change(method, path, body) {
    return this.#inTurn(async () => {
      const request = call(method, `/meetings/${this.id}${path}`, body);
      const isAccepted = await request.then(() => true, report);
      await this.#read();
      return isAccepted === true;
    });
  }

  /**
   * One request at a time: changes arrive in order, and an old answer never replaces a newer one.
   * @template T @param {() => Promise<T>} work
   */
  #inTurn(work) {
    const result = this.#turn.then(work);
    this.#turn = result.then(() => {}, reportError);
    return result;
  }

  async #read() {
    clearTimeout(this.#retry);
    if (this.#isClosed) return;
    try {
      const [meeting, { participants }, me] = await Promise.all([
        call("GET", `/meetings/${this.id}/export`),
        call("GET", `/meetings/${this.id}/participants`),
        readInstallation(),
      ]);
      this.participants = participants;
      this.role = this.participants.find(({ person }) => person.id === me.id)?.role ?? "viewer";
      // Only the person closes the panel, since they may be typing in it when the wait runs out.
      if (meeting.state === "awaiting_speakers") this.isNamingSpeakers = true;
      if (!this.canEdit) this.#closeEditors();
      if (this.isNamingSpeakers) await this.#readSpeakers();
      this.#take(meeting);
    } catch (error) {
      this.problem = error;
      if (this.isGone) this.#forget();
      else this.#retry = setTimeout(() => this.refresh(), RETRY_MS);
    }
    await this.#draw();
    if (!this.problem) await this.#land();
  }

  async #land() {
    const lineId = this.#landing;
    this.#landing = null;
    if (lineId && this.lines.has(lineId)) await jumpTo(this, lineId);
  }

  #closeEditors() {
    this.isRenaming = this.isNamingSpeakers = false;
    this.editedLine = this.draft = null;
  }

  /** The suggestions are read once: if they changed, buttons would move in the middle of a click. */
  async #readSpeakers() {
    /** @type {SpeakerChoices} */
    const { speakers, known_names } = await call("GET", `/meetings/${this.id}/speakers`);
    const unused = known_names.filter((known) => !speakers.some(({ name }) => name === known));
    this.choices = { speakers, known_names: this.choices?.known_names ?? unused };
  }

  /** @param {Meeting} meeting */
  #take(meeting) {
    this.meeting = meeting;
    this.lines = new Map(meeting.segments.map((line) => [line.id, line]));
    this.blocks = inBlocks(meeting);
    if (!this.lines.has(this.currentLine ?? "")) this.currentLine = meeting.segments[0]?.id;
    if (!meeting.audio_kept_until) this.player.close();
    this.problem = null;
    observe(meeting);
  }

  #forget() {
    this.meeting = this.choices = this.draft = null;
    this.lines = new Map();
    this.blocks = [];
    this.captions = [];
    this.participants = [];
    forget(this.id);
  }

  /**
   * A reader at the end of a live transcript is kept there, and taken to the stages when it ends.
   * One who scrolled up is left alone.
   */
  async #draw() {
    const page = document.documentElement;
    const isLive = () => !this.#isClosed && document.querySelector(".meeting.live");
    const follows = isLive() && page.scrollHeight - scrollY - innerHeight < NEAR_THE_END_PX;
    await redraw();
    if (follows) scrollTo(0, isLive() ? page.scrollHeight : 0);
  }
}

// The caller's meetings, a page at a time.

/** @import { Listed } from "../types.js" */
import { call, explain, session } from "../api.js";
import { readInstallation } from "../installation.js";
import { anyIsWorking, observe } from "../ready.js";
import { badge } from "../states.js";
import { button, note } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redraw, redrawAndFocus } from "../ui/draw.js";
import { icon } from "../ui/icons.js";
import { isAtHome, meetingInAddress, pathOf } from "../ui/router.js";
import { day, duration, time } from "../words/format.js";
import { t } from "../words/index.js";

const PAGE = 20;
const REFRESH_MS = 5_000;

/** @type {Listed[] | null} One more than is shown, if there is a next page. */
let meetings = null;
/** @type {unknown} */
let problem = null;
let offset = 0;
let latestRequest = 0;

export async function refreshList() {
  const request = ++latestRequest;
  try {
    const listing = call("GET", `/meetings?limit=${PAGE + 1}&offset=${offset}`);
    const [answer] = await Promise.all([listing, readInstallation()]);
    if (request !== latestRequest) return;
    meetings = answer.meetings;
    problem = null;
    for (const meeting of answer.meetings) {
      // An open meeting has its own feed, which this answer may lag behind.
      if (meeting.id !== meetingInAddress()) observe(meeting);
    }
  } catch (error) {
    problem = error;
  }
  redraw();
}

export function forgetList() {
  latestRequest++;
  meetings = problem = null;
  offset = 0;
}

setInterval(() => {
  const isShown = isAtHome() && !document.hidden;
  if (!session.signedOut && (isShown || anyIsWorking())) refreshList();
}, REFRESH_MS);

/** @param {number} pages */
async function turn(pages) {
  offset = Math.max(0, offset + pages * PAGE);
  await refreshList();
  await redrawAndFocus("meetings");
  document.getElementById("meetings")?.scrollIntoView({ block: "nearest" });
}

export function meetingList() {
  const shown = meetings?.slice(0, PAGE) ?? [];
  const days = [...new Set(shown.map((meeting) => day(meeting.created_at)))];
  const hasOlder = shown.length < (meetings?.length ?? 0);
  return [
    !!problem && note("warning", explain(problem).text),
    meetings?.length === 0 && !offset && h("p.empty", null, t("list.empty")),
    days.map((date) =>
      h(
        "div.day",
        { key: date },
        h("h3", null, date),
        h("ul.card.rows", null, shown.filter((each) => day(each.created_at) === date).map(row)),
      ),
    ),
    h(
      "div.row.pager",
      null,
      offset > 0 && button(t("list.newer"), () => turn(-1)),
      hasOlder && button(t("list.older"), () => turn(1)),
    ),
  ];
}

/** @param {Listed} meeting */
function row(meeting) {
  const facts = h(
    "span.facts",
    null,
    h("span", null, time(meeting.created_at)),
    meeting.duration_ms > 0 && h("span", null, duration(meeting.duration_ms)),
    meeting.audio === "deleted" && h("span", null, icon("shield"), t("list.audioDeleted")),
    meeting.audio_kept_until && h("span", null, icon("clock"), t("list.audioKept")),
    meeting.role !== "owner" &&
      h("span", null, icon("person"), t("share.by", { name: meeting.owner.name })),
  );
  const about = h("span.about", null, h("strong", null, meeting.title), facts);
  return h("li", { key: meeting.id }, h("a", { href: pathOf(meeting.id) }, about, badge(meeting)));
}

// Search as one types. The query is in the address, so Back returns to its results.

/** @import { Hit, TitleHit } from "../types.js" */
import { call, explanation } from "../api.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redraw } from "../ui/draw.js";
import { icon } from "../ui/icons.js";
import { dayAndTime, position } from "../words/format.js";
import { t } from "../words/index.js";

const PAGE = 50;
const TYPING_MS = 200;

let query = "";
/** @type {{titles: TitleHit[], hits: Hit[], more: boolean} | null} */
let found = null;
/** @type {unknown} */
let problem = null;
let latestRequest = 0;
let typing = 0;

export const isSearching = () => !!query.trim();

export function searchAsAddressed() {
  query = new URLSearchParams(location.search).get("q") ?? "";
  search();
}

export function forgetSearch() {
  latestRequest++;
  found = problem = null;
}

/** @param {Hit[]} earlier The pages that are shown already. */
async function search(earlier = []) {
  clearTimeout(typing);
  if (!isSearching()) return forgetSearch();
  const request = ++latestRequest;
  const asked = new URLSearchParams({ q: query, limit: `${PAGE}`, offset: `${earlier.length}` });
  try {
    const { titles, hits, more } = await call("GET", `/search?${asked}`);
    if (request !== latestRequest) return;
    found =
      found && earlier.length
        ? { ...found, hits: [...earlier, ...hits], more }
        : { titles, hits, more };
    problem = null;
  } catch (error) {
    if (request === latestRequest) problem = error;
  }
  redraw();
}

/** @param {{target: HTMLInputElement}} event */
function oninput({ target }) {
  query = target.value;
  history.replaceState(null, "", query ? `/search?${new URLSearchParams({ q: query })}` : "/");
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MS);
  redraw();
}

export function searchBox() {
  const naming = { "aria-label": t("search.label"), placeholder: t("search.label") };
  const input = { type: "search", value: query, maxlength: 200, autocomplete: "off", oninput };
  return h("div.search", { role: "search" }, icon("search"), h("input", { ...input, ...naming }));
}

export function searchStatus() {
  const count = found?.hits.length;
  const key = !count
    ? found?.titles.length
      ? "search.onlyTitles"
      : "search.none"
    : found?.more
      ? "search.first"
      : "search.count";
  const text = isSearching() && !problem && found && t(key, { count: count ?? 0 });
  return h("p.muted.found", { role: "status" }, text);
}

export function searchResults() {
  if (problem) return explanation(problem);
  const hits = found?.hits ?? [];
  const ids = [...new Set(hits.map((hit) => hit.meeting_id))];
  const meetings = ids.map((id) => hits.filter((hit) => hit.meeting_id === id));
  return [
    !!found?.titles.length && h("ul.card.rows.hits", null, found.titles.map(titleRow)),
    meetings.map((own) =>
      h(
        "section.hits",
        { key: own[0].meeting_id },
        h("h3", null, h("strong", null, own[0].title), " ", dayAndTime(own[0].created_at)),
        h("ul.card.rows", null, own.map(row)),
      ),
    ),
    found?.more &&
      h(
        "div.row.pager",
        null,
        button(t("search.more"), () => search(hits)),
      ),
  ];
}

/** @param {TitleHit} hit */
function titleRow(hit) {
  const title = h("strong", null, highlighted(hit.title, hit));
  const about = h("span.about", null, title, h("span.muted", null, dayAndTime(hit.created_at)));
  return h("li", null, h("a", { href: hit.path }, about));
}

/** @param {Hit} hit */
function row(hit) {
  const said = h(
    "span.about",
    null,
    hit.speaker_name && h("span.who", null, hit.speaker_name),
    h("span", { lang: hit.language }, highlighted(hit.text, hit)),
  );
  const at = h("span.time", null, position(hit.start_ms));
  return h("li", null, h("a", { href: hit.path }, at, said));
}

/** The matches count code points. @param {string} text @param {TitleHit} hit */
function highlighted(text, { matches }) {
  const letters = [...text];
  const cuts = [0, ...matches.flat()];
  return cuts.map((from, index) => {
    const part = letters.slice(from, cuts[index + 1]).join("");
    return index % 2 ? h("mark", null, part) : part;
  });
}

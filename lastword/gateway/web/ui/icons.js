import { h } from "./dom.js";

const PATHS = {
  back: "M15 5l-7 7 7 7",
  up: "M12 19V5M6 11l6-6 6 6",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  edit: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  erase: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  upload: "M12 16V5M7 9.5l5-5 5 5M5 20h14",
  again: "M19.5 12a7.5 7.5 0 1 1-2.5-5.6M18 3v4h-4",
  shield: "M12 3l7.5 3v6c0 4.5-3.5 7.5-7.5 9-4-1.5-7.5-4.5-7.5-9V6zM9 12l2.2 2.2L15.2 10",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  alert: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7.5v5.5M12 16.4v.1",
  bell: "M6 16v-5a6 6 0 0 1 12 0v5l1.5 2h-15zM10.5 21h3",
  search: "M11 4.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM16 16l4 4",
  person: "M12 4.5a3.7 3.7 0 1 0 0 7.4 3.7 3.7 0 0 0 0-7.4zM5 20c.5-3.3 3-5 7-5s6.5 1.7 7 5",
  people:
    "M9.5 5a3.3 3.3 0 1 0 0 6.6 3.3 3.3 0 0 0 0-6.6zM3 19.5c.5-3 2.8-4.7 6.5-4.7s6 1.7 6.5 4.7M16 5.3a3.3 3.3 0 0 1 0 6M18.5 15.3c1.4.8 2.2 2.2 2.5 4.2",
  book: "M5 18.5V6a2 2 0 0 1 2-2h12v13H6.5a1.5 1.5 0 0 0 0 3H19M9 8.5h6",
  copy: "M9 9h11v11H9zM5.5 15H4V4h11v1.5",
  outside: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  play: "M8 6l10 6-10 6z",
  record: "M12 5.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13z",
  pause: "M7.5 6h2v12h-2zM14.5 6h2v12h-2z",
  end: "M7 7h10v10H7z",
};
const SOLID = new Set(["record", "play", "pause", "end"]);

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export function icon(name) {
  return h(
    "svg.icon",
    { viewBox: "0 0 24 24", "aria-hidden": "true", class: SOLID.has(name) && "solid" },
    h("path", { d: PATHS[name] }),
  );
}

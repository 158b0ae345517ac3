// Files become meetings, one after another. They keep going while the person looks elsewhere.

import { call, explain, send } from "../api.js";
import { installation } from "../installation.js";
import { meetingOptions } from "../recorder/preferences.js";
import { button, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { redraw } from "../ui/draw.js";
import { icon } from "../ui/icons.js";
import { isAtHome } from "../ui/router.js";
import { toast } from "../ui/toasts.js";
import { megabytes, percent } from "../words/format.js";
import { t } from "../words/index.js";
import { refreshList } from "./list.js";

const MAX_TITLE = 200;

/** @typedef {{text: string, detail: string}} Reason */
/** @typedef {{key: number, file: File, options: object, share: number, stop: AbortController, problem?: Reason}} Upload */

/** @type {Set<Upload>} */
const uploads = new Set();
let queue = Promise.resolve();
let added = 0;
let isDraggingFiles = false;

/** @param {Iterable<File>} files */
function add(files) {
  const options = meetingOptions();
  for (const file of files) {
    const upload = { key: added++, file, options, share: 0, stop: new AbortController() };
    uploads.add(upload);
    const checked = whyNot(file).then((reason) => reason && fail(upload, reason));
    queue = queue.then(() => checked).then(() => transfer(upload));
  }
  redraw();
}

/**
 * A browser sends the whole file before it looks at the answer, so the page has to refuse first.
 * @param {File} file @returns {Promise<Reason | null>}
 */
async function whyNot(file) {
  const { maxUploadBytes } = installation;
  if (file.size > maxUploadBytes) {
    return { text: t("error.413"), detail: t("upload.limit", { size: megabytes(maxUploadBytes) }) };
  }
  // A folder passes for a file until it is read.
  const start = file.size ? file.slice(0, 1) : file;
  return start.arrayBuffer().then(
    () => null,
    () => ({ text: t("upload.unreadable"), detail: t("upload.notFolders") }),
  );
}

/** @param {Upload} upload @param {Reason} reason */
function fail(upload, reason) {
  upload.problem = reason;
  if (!isAtHome()) toast({ ...reason, problem: true });
  redraw();
}

/** @param {Upload} upload */
async function transfer(upload) {
  const { file, stop } = upload;
  if (stop.signal.aborted || upload.problem) return;
  const title = [...file.name.replace(/\.\w+$/, "")].slice(0, MAX_TITLE).join("");
  const onProgress = (/** @type {number} */ share) => {
    upload.share = share;
    redraw();
  };
  let path = "";
  try {
    const { id } = await call("POST", "/meetings", { title, ...upload.options });
    path = `/meetings/${id}`;
    await send(`${path}/upload`, file, onProgress, stop.signal);
    uploads.delete(upload);
  } catch (error) {
    fail(upload, explain(error));
    // The failure is already shown, and an empty meeting that stays can be erased by hand.
    if (path) await eraseIfEmpty(path).catch(() => {});
  }
  refreshList();
}

/** The file may have arrived, with only the answer lost. @param {string} path */
async function eraseIfEmpty(path) {
  if ((await call("GET", path)).state === "not_started") await call("DELETE", path);
}

/** @param {Upload} upload */
function remove(upload) {
  upload.stop.abort();
  uploads.delete(upload);
  redraw();
}

export function uploadButton() {
  /** @param {{target: HTMLInputElement}} event */
  function onchange({ target }) {
    add(target.files ?? []);
    target.value = "";
  }
  const choose = () => document.getElementById("files")?.click();
  return [
    button(t("upload.choose"), choose, { icon: "upload" }),
    h("input", { id: "files", type: "file", multiple: true, hidden: true, onchange }),
  ];
}

export function uploadList() {
  return [
    uploads.size > 0 && h("ul.card.rows.uploads", null, [...uploads].map(row)),
    isDraggingFiles && h("div.drop", null, icon("upload"), t("upload.drop")),
  ];
}

/** @param {Upload} upload */
function row(upload) {
  const { key, file, share, problem } = upload;
  const status = problem
    ? h("span.problem", { role: "alert" }, `${problem.text} ${problem.detail}`)
    : h(
        "span.facts",
        null,
        h("progress", { value: share, "aria-label": file.name }),
        share < 1 ? percent(share) : t("upload.checking"),
      );
  return h(
    "li",
    { key },
    h("span.about", null, h("strong", null, file.name), status),
    iconButton("close", t(problem ? "dismiss" : "upload.cancel"), () => remove(upload)),
  );
}

// On every screen, since the browser would otherwise leave the page to open a dropped file.
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (!isAtHome() || !installation.me) event.dataTransfer.dropEffect = "none";
    else if (type === "drop") add(event.dataTransfer.files);
    isDraggingFiles = type === "dragover" || (type === "dragleave" && !!event.relatedTarget);
    redraw();
  });
}

addEventListener("beforeunload", (event) => {
  if ([...uploads].some((upload) => !upload.problem)) event.preventDefault();
});

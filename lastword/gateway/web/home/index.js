import { installation } from "../installation.js";
import { starter } from "../recorder/starter.js";
import { h } from "../ui/dom.js";
import { t } from "../words/index.js";
import { forgetList, meetingList, refreshList } from "./list.js";
import {
  forgetSearch,
  isSearching,
  searchAsAddressed,
  searchBox,
  searchResults,
  searchStatus,
} from "./search.js";
import { uploadButton, uploadList } from "./uploads.js";

export function loadHome() {
  refreshList();
  searchAsAddressed();
}

export function forgetHome() {
  forgetList();
  forgetSearch();
}

export function homeScreen() {
  // Nobody is offered Record before the page can say where the audio goes.
  if (!installation.me) return meetingList();
  return h(
    "div.home",
    { key: "home" },
    starter(),
    h(
      "section.stack",
      { "aria-labelledby": "meetings" },
      h(
        "div.heading",
        null,
        h("h2", { id: "meetings", tabindex: -1 }, t("list.title")),
        h("span.muted.with-pointer", null, t("upload.hint")),
        uploadButton(),
      ),
      uploadList(),
      searchBox(),
      searchStatus(),
      isSearching() ? searchResults() : meetingList(),
    ),
  );
}

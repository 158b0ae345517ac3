import { starter } from "../recorder/starter.js";
import { h } from "../ui/dom.js";
import { t } from "../words/index.js";
import { meetingList } from "./list.js";
import { uploadButton, uploadList } from "./uploads.js";

export function homeScreen() {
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
      meetingList(),
    ),
  );
}

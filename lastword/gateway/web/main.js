// The frame around every screen, and which screen is shown.

import { session } from "./api.js";
import { homeScreen } from "./home/index.js";
import { refreshList } from "./home/list.js";
import { meetingScreen } from "./meeting/index.js";
import { OpenMeeting } from "./meeting/open-meeting.js";
import { unseenNews } from "./ready.js";
import { recordingLink, recordingSign } from "./recorder/elsewhere.js";
import { signedOutPanel } from "./recorder/panel.js";
import { recover } from "./recorder/recorders.js";
import { strandedOffers } from "./recorder/stranded.js";
import { signInScreen } from "./sign-in.js";
import { button } from "./ui/controls.js";
import { closeDialog, dialog } from "./ui/dialog.js";
import { h } from "./ui/dom.js";
import { redrawAndFocus, show } from "./ui/draw.js";
import { meetingInAddress, route } from "./ui/router.js";
import { toasts } from "./ui/toasts.js";
import { language, setLanguage } from "./words/index.js";

/** @type {OpenMeeting | null} */
let open = null;

function load() {
  const meetingId = meetingInAddress();
  if (meetingId !== open?.id) {
    open?.close();
    open = meetingId ? new OpenMeeting(meetingId) : null;
  }
  if (open) open.refresh();
  else refreshList();
}

function arrive() {
  closeDialog();
  load();
  redrawAndFocus("main");
}

function onSignedIn() {
  session.signedOut = false;
  open?.close();
  open = null;
  arrive();
}

function screen() {
  if (session.signedOut) return [signedOutPanel(), signInScreen(onSignedIn)];
  return open ? meetingScreen(open) : homeScreen();
}

function frame() {
  document.documentElement.lang = language;
  const title = [unseenNews(), recordingSign(), open?.meeting?.title, "Lastword"];
  document.title = title.filter(Boolean).join(" · ");
  const [other, itsName] = language === "en" ? ["ko", "한국어"] : ["en", "English"];
  const logo = h("img", { src: new URL("icon.svg", import.meta.url).href, alt: "" });
  return [
    h(
      "header.top",
      null,
      h("a.brand", { href: "/" }, logo, "Lastword"),
      recordingLink(session.signedOut ? undefined : open?.id),
      button(itsName, () => setLanguage(other), { lang: other, class: "small quiet" }),
    ),
    h("main", { id: "main", tabindex: -1 }, strandedOffers(), screen()),
    toasts(),
    dialog(),
  ];
}

recover();
route(arrive);
load();
show(frame);

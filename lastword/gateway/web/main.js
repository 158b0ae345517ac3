// The frame around every screen, and which screen is shown.

import { session } from "./api.js";
import { forgetHome, homeScreen, loadHome } from "./home/index.js";
import { forgetInstallation, installation, whenSignedIn } from "./installation.js";
import { Invitation } from "./join.js";
import { meetingScreen } from "./meeting/index.js";
import { lineInAddress } from "./meeting/jump.js";
import { OpenMeeting } from "./meeting/open-meeting.js";
import { unseenNews } from "./ready.js";
import { recordingLink, recordingSign } from "./recorder/elsewhere.js";
import { signedOutPanel } from "./recorder/panel.js";
import { recover } from "./recorder/recorders.js";
import { strandedOffers } from "./recorder/stranded.js";
import { OpenSettings, tabInAddress } from "./settings/index.js";
import { restoreFragment, signInScreen } from "./sign-in.js";
import { button } from "./ui/controls.js";
import { closeDialog, dialog } from "./ui/dialog.js";
import { h } from "./ui/dom.js";
import { redrawAndFocus, show } from "./ui/draw.js";
import { icon } from "./ui/icons.js";
import { isAtHome, meetingInAddress, route } from "./ui/router.js";
import { toasts } from "./ui/toasts.js";
import { language, setLanguage, t } from "./words/index.js";

/** @type {OpenMeeting | null} */
let open = null;

/** @type {OpenSettings | null} */
let settings = null;
/** @type {Invitation | null} */
let invitation = null;

function load() {
  const [meetingId, tab] = [meetingInAddress(), tabInAddress()];
  if (meetingId !== open?.id) {
    open?.close();
    open = meetingId ? new OpenMeeting(meetingId) : null;
  }
  open?.landOn(lineInAddress());
  settings = tab ? new OpenSettings(tab) : null;
  invitation = location.pathname === "/join" ? new Invitation() : null;
  if (isAtHome()) loadHome();
}

function arrive() {
  closeDialog();
  load();
  redrawAndFocus("main");
}

/** Perhaps as someone else. The page is not loaded again, since it may be recording. */
function onSignedIn() {
  session.signedOut = false;
  session.signIns += 1;
  open?.close();
  open = null;
  forgetInstallation();
  forgetHome();
  if (invitation) history.replaceState(null, "", "/");
  arrive();
}

function screen() {
  if (invitation) return invitation.screen(onSignedIn);
  if (session.signedOut) return [signedOutPanel(), signInScreen(onSignedIn)];
  return open ? meetingScreen(open) : (settings?.screen() ?? homeScreen());
}

function frame() {
  document.documentElement.lang = language;
  const title = [
    unseenNews(),
    recordingSign(),
    !session.signedOut && open?.meeting?.title,
    "Lastword",
  ];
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
      installation.me &&
        !session.signedOut &&
        h(
          "a.button.small.quiet.shrinks",
          { href: "/account" },
          icon("person"),
          t("settings.title"),
        ),
    ),
    h("main", { id: "main", tabindex: -1 }, strandedOffers(), screen()),
    toasts(),
    dialog(),
  ];
}

whenSignedIn(({ id }) => recover(id));
restoreFragment();
route(arrive);
load();
show(frame);

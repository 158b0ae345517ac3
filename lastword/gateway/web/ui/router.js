// Moving between screens never loads the page again, which would stop a recording.

const OURS = /^\/(?:meetings\/([\w-]+)|join|account|people|search|vocabulary)?(?:[?#].*)?$/;

let onArrival = () => {};

/** The meeting that the address names, if it names one. */
export const meetingInAddress = () => OURS.exec(location.pathname)?.[1];

export const isAtHome = () => ["/", "/search"].includes(location.pathname);

/** @param {string} meetingId */
export const pathOf = (meetingId) => `/meetings/${meetingId}`;

/** @param {string} path */
export function navigate(path) {
  if (new URL(path, location.href).href !== location.href) history.pushState(null, "", path);
  onArrival();
  scrollTo(0, 0);
}

/** @param {() => void} arrive */
export function route(arrive) {
  onArrival = arrive;
  addEventListener("popstate", arrive); // Also when only the fragment changes.
  addEventListener("click", (event) => {
    const path = /** @type {Element} */ (event.target).closest("a")?.getAttribute("href") ?? "";
    const wantsNewTab = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (wantsNewTab || !OURS.test(path)) return;
    event.preventDefault();
    navigate(path);
  });
}

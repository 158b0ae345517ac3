// What a person should know before speaking: whether the audio is kept, and what is sent where.

import { installation } from "./installation.js";
import { h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";
import { list, period } from "./words/format.js";
import { t } from "./words/index.js";

/** @param {number} keep_s */
export const willBeKept = (keep_s) => t("audio.willBeKept", { period: period(keep_s) });

/** @param {number | null} [keep_s] Says that too, if the audio will be kept. */
export function disclosure(keep_s) {
  const { destinations } = installation;
  if (!keep_s && !destinations.length) return null;
  const sendsAudio = destinations.some(({ data }) => data.includes("audio"));
  const sent = destinations.map(({ purpose, data, host }) => {
    const what = list(data.map((kind) => t(`outside.${kind}`)));
    return h("p", null, t(`outside.for.${purpose}`, { host, what }));
  });
  return h(
    "ul.disclosure",
    null,
    !!keep_s && h("li", null, icon("clock"), willBeKept(keep_s)),
    sent.length > 0 &&
      h(
        "li",
        null,
        icon("outside"),
        h("div", null, sent, sendsAudio && h("p", null, t("outside.theirCopy"))),
      ),
  );
}

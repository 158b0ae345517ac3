// Tells the gateway's answers from those of a proxy in front of it, whose 404 means no erasure.

const NO_CONTENT = 204;
const TOO_LARGE = 413;

/** The gateway said no, or with status 0, said nothing. */
export class Refused extends Error {
  /** @param {number} status @param {string} [detail] */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/**
 * @param {number} status @param {string} text
 * @returns {any}
 * @throws {Refused} With status 0 if the answer is not the gateway's own.
 */
export function bodyOf(status, text) {
  const body = status === NO_CONTENT ? null : parsed(text);
  if (status >= 200 && status < 300 && body !== undefined) return body;
  if (typeof body?.detail === "string") throw new Refused(status, body.detail);
  // A proxy's limit on size is as final as the gateway's, and waiting would not lift it.
  throw new Refused(status === TOO_LARGE ? status : 0);
}

/** @param {string} url @param {RequestInit} options @returns {Promise<any>} @throws {Refused} */
export async function answerTo(url, options) {
  const { status, text } = await rawAnswerTo(url, options);
  return bodyOf(status, text);
}

/** @param {string} url @param {RequestInit} options @throws {Refused} If there is none. */
export async function rawAnswerTo(url, options) {
  const unanswered = () => Promise.reject(new Refused(0));
  const response = await fetch(url, options).catch(unanswered);
  return { status: response.status, text: await response.text().catch(unanswered) };
}

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @param {number} ms @returns {Promise<undefined>} */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(() => resolve(undefined), ms));
}

/** Wakes a loop. A ring that comes while the loop is busy is kept for its next wait. */
export class Bell {
  #rung = false;
  #wake = () => {};

  ring() {
    this.#rung = true;
    this.#wake();
  }

  async wait() {
    if (!this.#rung) await new Promise((resolve) => (this.#wake = () => resolve(undefined)));
    this.#rung = false;
  }
}

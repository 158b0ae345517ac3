// Choices that are kept between visits. Where storage is turned off, even looking at it throws.

/** @param {string} name */
export function recall(name) {
  try {
    return localStorage.getItem(`lastword.${name}`);
  } catch {
    return null;
  }
}

/** @param {string} name @param {string} value */
export function remember(name, value) {
  try {
    localStorage.setItem(`lastword.${name}`, value);
  } catch {
    // The choice lasts for this visit.
  }
}

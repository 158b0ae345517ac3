"""Moves a window's edge into a pause, so that no word is cut, lost or doubled there."""

import numpy as np

from lastword.audio.terms import Samples
from lastword.processors.speech.activity import LEVEL, VOICED, Activity, Span

# A word may begin in the last moments, or be ending in the first, and not yet look like speech.
MARGIN_MS = 150
MIN_PAUSE_MS = 150  # Shorter silences occur inside words.
LONG_PAUSE_MS = 700  # Past this, a pause is no safer for being longer.
LATENESS = 0.02  # A second later is worth 20 ms of pause: it leaves less for the next window.
QUIET = LEVEL / 5  # Silero misses some words, so a pause must also be 14 dB under its neighbours.


def find_cut(samples: Samples) -> int:
    """The best place to cut, in ms, given the last seconds before a window's nominal edge."""
    activity = Activity(samples)
    inner = Span(MARGIN_MS, activity.whole.end_ms - MARGIN_MS)
    if inner.length_ms <= 0:
        return activity.whole.end_ms // 2
    unvoiced = activity.chance < VOICED
    # Steady noise far from any speech is levelled up too, and is then the only kind of pause.
    quiet = activity.loudness < max(QUIET, 2 * float(np.percentile(activity.loudness, 10)))
    spans = (span.within(inner) for span in activity.spans(unvoiced & quiet))
    pauses = [span for span in spans if span.length_ms >= MIN_PAUSE_MS]
    if not pauses:
        return activity.quietest_ms(inner)
    best = max(pauses, key=lambda p: min(p.length_ms, LONG_PAUSE_MS) + LATENESS * p.end_ms)
    return (best.start_ms + best.end_ms) // 2

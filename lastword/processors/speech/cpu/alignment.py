"""Times tokens by where the decoder listened as it wrote them (dynamic time warping)."""

import numpy as np

from lastword.processors.speech.cpu.products import Floats

LOOKING_BACK = 25  # Steps. A token's attention is never this far before its place.
MIN_ECHO_TOKENS = 2


def align(attention: Floats) -> list[int]:
    """The step at which each token starts, from `attention` [heads, tokens, steps].

    At the end of the audio Whisper may go back and write some of it again. The list then stops at
    the first token of that echo, which is in the place of the closing token.
    """
    starts = _warp(attention)
    behind = attention.sum(axis=0).argmax(axis=1) < np.array(starts) - LOOKING_BACK
    votes = np.where(behind, 1, -1)[-2::-1].cumsum()
    if votes.max() < MIN_ECHO_TOKENS:
        return starts
    return _warp(attention[:, [*range(len(votes) - 1 - votes.argmax()), -1]])


def _warp(attention: Floats) -> list[int]:
    shares = attention / (attention.sum(axis=2, keepdims=True) + 1e-12)
    shares -= shares.mean(axis=1, keepdims=True)
    gains = (shares / (shares.std(axis=1, keepdims=True) + 1e-12)).mean(axis=0)
    # totals[token, step] is what the token gains from all steps before that one.
    totals = np.pad(gains.cumsum(axis=1), [(0, 0), (1, 0)])
    # entries[n][step] is the best gain of tokens up to n with token n + 1 starting at that step,
    # less that token's total there.
    best, entries = totals[0], []
    for total in totals[1:]:
        entries.append(best - total)
        best = np.maximum.accumulate(entries[-1]) + total
    starts = [gains.shape[1]]
    for entry in reversed(entries):
        starts.append(int(entry[: starts[-1] + 1].argmax()))
    return [0, *starts[:0:-1]]

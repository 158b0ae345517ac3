"""Conversations between the synthetic voices, and who says what in them."""

import numpy as np

from lastword.audio.terms import SAMPLES_PER_MS
from tests.voices import say, silence

SCRIPT = (
    (0, "Good morning everyone, let us start with the budget for the coming quarter."),
    (1, "The numbers look better than we expected, mostly because shipping got cheaper."),
    (2, "I would still like to see the forecast before we promise anything to the board."),
    (0, "That is fair, so we will go through it line by line on Thursday afternoon."),
    (2, "Then I will bring the figures from the warehouse and the two regional offices."),
    (1, "Please send them a day early, so that there is time to check them properly."),
)


def talk(script):
    """The samples, and the middle of each line in ms."""
    parts, middles_ms = [silence(0.5)], []
    for voice, text in script:
        speech = say(text, voice)
        middles_ms.append((sum(map(len, parts)) + len(speech) // 2) // SAMPLES_PER_MS)
        parts += [speech, silence(0.6)]
    return np.concatenate(parts), middles_ms


def speakers_at(turns, times_ms):
    """None where no turn is within half a second."""
    return [
        next((who for start, end, who in turns if start - 500 <= ms <= end + 500), None)
        for ms in times_ms
    ]

"""Gives each phrase a language, changing it only on evidence that outweighs the change."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# Costs are negative log chances. A second of speech that is surely in one language costs any other
# about 4, so a known language is entered and left again for about 1.5 s, a new one for about 2.5 s.
DOUBT = 0.005  # Whisper is never surer than this.
EVIDENCE_MS = 1300
SWITCH_COST = 2.0
MAX_RARITY_COST = 4.0
# From a single word Whisper guesses almost any language, so the usual two count as already heard.
HEAD_START_MS = {"en": 500, "ko": 500}


class Evidence(NamedTuple):
    speech_ms: int
    chances: Mapping[str, float]

    def cost(self, language: str) -> float:
        return -math.log(self.chances.get(language, 0) + DOUBT) * self.speech_ms / EVIDENCE_MS


def choose_languages(phrases: Sequence[Evidence], spoken: Mapping[str, int]) -> list[str]:
    """The cheapest series of languages for the phrases (Viterbi's algorithm)."""
    if not phrases:
        return []
    entry_costs = _rarity_costs(phrases, spoken)
    paths: dict[str, tuple[float, list[str]]] = {
        language: (cost, []) for language, cost in entry_costs.items()
    }
    for phrase in phrases:
        best_cost, best_path = min(paths.values())
        for language, staying in paths.items():
            cost, path = min(staying, (best_cost + SWITCH_COST + entry_costs[language], best_path))
            paths[language] = (cost + phrase.cost(language), [*path, language])
    # The meeting goes on after the window, so a path that ends in a rare language must leave it.
    last = min(paths, key=lambda language: paths[language][0] + entry_costs[language] / 2)
    return paths[last][1]


def _rarity_costs(phrases: Sequence[Evidence], spoken: Mapping[str, int]) -> dict[str, float]:
    """What it costs to enter each language that is likely at all: more, the less it is spoken."""
    heard_ms: Counter[str] = Counter(spoken) + Counter(HEAD_START_MS)
    for phrase in phrases:
        likeliest = max(phrase.chances, key=phrase.chances.__getitem__)
        heard_ms[likeliest] += math.ceil(phrase.speech_ms * phrase.chances[likeliest]) or 1
    most_ms = max(heard_ms.values())
    return {
        language: min(math.log(most_ms / ms), MAX_RARITY_COST)
        for language, ms in sorted(heard_ms.items())
        if ms > 0 and language in phrases[0].chances
    }

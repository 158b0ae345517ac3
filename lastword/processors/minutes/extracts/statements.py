"""Picks the sentences that say most about each stretch of a meeting."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence

from lastword.processors.minutes.extracts import english, korean
from lastword.processors.minutes.extracts.sentences import Sentence

_MAX_STATEMENTS = 40
_MIN_TERMS = 3
_IDEAL_TERMS = 12
_REPEAT = 0.6  # The share of a sentence's terms that an earlier pick may also have.
_STUMBLE = re.compile(r"\b(?:u+[hm]+|you know|I mean|[어음]|(\w+) \1)\b", re.IGNORECASE)
_FIGURE = re.compile(r"\d|\b(percent|hundred|thousand|million|billion)\b|퍼센트|만 ?원|억")


def key_statements(sentences: Sequence[Sentence], taken: Collection[int]) -> list[Sentence]:
    """In spoken order, and at least one. Those at the places in `taken` are already reported."""
    terms = [_terms(sentence.text) for sentence in sentences]
    everywhere = Counter(term for each in terms for term in each)
    free = [place for place in range(len(sentences)) if place not in taken]
    telling = [n for n in free if len(terms[n]) >= _MIN_TERMS and _states(sentences[n])]
    candidates = telling or free or list(range(len(sentences)))
    # About 6 for five minutes of talk, 20 for an hour.
    wanted = round(math.sqrt(sum(map(len, terms))) / 3)
    count = min(max(wanted, 3), _MAX_STATEMENTS, len(candidates))

    picked: list[int] = []
    used: Counter[str] = Counter()
    for number in range(count):
        # Two picks share a stretch, so that a dull half need not supply one.
        pair = number - number % 2
        start, stop = (len(candidates) * edge // count for edge in (pair, pair + 2))
        stretch = candidates[start:stop]
        here = Counter(term for place in stretch for term in terms[place])
        # A stretch's topic is what recurs in it and is not simply said all the time.
        weights = {
            term: (math.log(1 + times) + math.log(everywhere[term]))
            * math.log(1 + len(sentences) / everywhere[term])
            / (1 + used[term])
            for term, times in here.items()
        }
        stretch.sort(key=lambda place: -_score(sentences[place], terms[place], weights))
        for place in stretch:
            if not any(_repeats(terms[place], terms[earlier]) for earlier in picked):
                picked.append(place)
                used.update(terms[place])
                break
    return [sentences[place] for place in sorted(picked)]


def _terms(text: str) -> frozenset[str]:
    return frozenset((*english.terms(text), *korean.terms(text)))


def _states(sentence: Sentence) -> bool:
    # Out of its context, a proposal that nobody took up would read as the meeting's view.
    return not (sentence.wording.is_aside(sentence.text) or sentence.wording.read(sentence.text))


def _score(sentence: Sentence, terms: frozenset[str], weights: dict[str, float]) -> float:
    # Up to a readable length, saying more is better. Past it, only saying it densely is.
    score = math.fsum(weights[term] for term in terms) / math.sqrt(max(len(terms), 1))
    score *= math.pow(min(1, _IDEAL_TERMS / max(len(terms), 1)), 0.75)
    score *= 0.85 ** len(_STUMBLE.findall(sentence.text))
    return score * (1.25 if _FIGURE.search(sentence.text) else 1)


def _repeats(terms: frozenset[str], earlier: frozenset[str]) -> bool:
    return len(terms & earlier) >= _REPEAT * len(terms)

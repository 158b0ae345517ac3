"""Picks the sentences that say most about each stretch of a meeting."""

import functools
import itertools
import math
import operator
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from lastword.processors.minutes.extracts import english, korean
from lastword.processors.minutes.extracts.sentences import Sentence

_MAX_STATEMENTS = 40
_MIN_TERMS = 3
_IDEAL_TERMS = 12
_MAX_ANSWER = 2  # Sentences.
_MAX_LULL_MS = 60_000  # A break in the meeting takes no share of the summary.
_REPEAT = 0.6  # The share of a sentence's terms that an earlier pick may also have.
_STUMBLE = re.compile(r"\b(?:u+[hm]+|you know|I mean|[어음]|(\w+) \1)\b", re.IGNORECASE)
_FIGURE = re.compile(r"\d|\b(percent|hundred|thousand|million|billion)\b|퍼센트|만 ?원|억")


def key_statements(sentences: Sequence[Sentence], taken: Collection[int]) -> list[Sentence]:
    """In spoken order, and at least one. Those at the places in `taken` are already reported."""
    said = [_terms(sentence.text) for sentence in sentences]
    everywhere = Counter(term for each in said for term in each)
    free = [sentence for place, sentence in enumerate(sentences) if place not in taken]
    telling = [
        each for each in _statements(sentences, taken) if len(_terms(each.text)) >= _MIN_TERMS
    ]
    candidates = telling or free or sentences
    terms = [_terms(candidate.text) for candidate in candidates]
    # About 6 for five minutes of talk, 20 for an hour.
    wanted = round(math.sqrt(sum(map(len, said))) / 3)
    count = min(max(wanted, 3), _MAX_STATEMENTS, len(candidates))

    picked: list[int] = []
    used: Counter[str] = Counter()
    for stretch in _stretches(candidates, count):
        here = Counter(term for place in stretch for term in terms[place])
        # A stretch's topic is what recurs in it and is not simply said all the time.
        weights = {
            term: (math.log(1 + times) + math.log(everywhere[term]))
            * math.log(1 + len(sentences) / everywhere[term])
            / (1 + used[term])
            for term, times in here.items()
        }
        stretch.sort(key=lambda place: -_score(candidates[place], terms[place], weights))
        for place in stretch:
            if not any(_repeats(terms[place], terms[earlier]) for earlier in picked):
                picked.append(place)
                used.update(terms[place])
                break
    return [candidates[place] for place in sorted(picked)]


def _statements(sentences: Sequence[Sentence], taken: Collection[int]) -> Iterator[Sentence]:
    """Sentences that state something. An answer comes with its question, which gives it sense."""
    place = 0
    while place < len(sentences):
        sentence = sentences[place]
        answer = _answer(sentences, place, taken)
        if answer or (place not in taken and _states(sentence)):
            yield functools.reduce(Sentence.followed_by, answer, sentence)
        place += 1 + len(answer)


def _answer(sentences: Sequence[Sentence], place: int, taken: Collection[int]) -> list[Sentence]:
    """The next speaker's reply to a question, up to its first sentence that has a topic."""
    question = sentences[place]
    answer: list[Sentence] = []
    if place in taken or not question.wording.asks(question.text):
        return answer
    for later in range(place + 1, min(place + 1 + _MAX_ANSWER, len(sentences))):
        previous, reply = sentences[later - 1], sentences[later]
        if answer:
            theirs = reply.speaker == previous.speaker and not _terms(previous.text)
        else:
            theirs = reply.speaker is None or reply.speaker != question.speaker
        new_line = reply.evidence[0] != previous.evidence[-1]
        if not (theirs and new_line and later not in taken and _states(reply)):
            break
        answer.append(reply)
    return answer


def _stretches(candidates: Sequence[Sentence], count: int) -> list[list[int]]:
    """Their places, in spans of equal time. A span with none chooses from the whole meeting."""
    steps_ms = (
        min(max(later.start_ms - earlier.start_ms, 0), _MAX_LULL_MS)
        for earlier, later in itertools.pairwise(candidates)
    )
    times_ms = list(itertools.accumulate(steps_ms, initial=0))
    stretches: list[list[int]] = [[] for _ in range(count)]
    for place, time_ms in enumerate(times_ms):
        stretches[time_ms * count // (times_ms[-1] + 1)].append(place)
    return [each or list(range(len(candidates))) for each in sorted(stretches, key=operator.not_)]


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

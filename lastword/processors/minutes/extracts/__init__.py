"""Minutes with no model: sentences picked from the transcript, word for word."""

from collections.abc import Sequence

from lastword.processors.minutes.extracts.outcomes import find_outcomes
from lastword.processors.minutes.extracts.sentences import Sentence, split_sentences
from lastword.processors.minutes.extracts.statements import key_statements
from lastword.processors.minutes.repeats import without_repeats
from lastword.processors.minutes.terms import Line
from lastword.schemas.minutes import Item, Minutes, Source


def extract_minutes(lines: Sequence[Line], language: str) -> Minutes:
    first = lines[0]
    sentences = list(split_sentences(lines)) or [
        Sentence(first.text, [first.id], first.speaker, first.start_ms)
    ]
    decisions, actions = find_outcomes(sentences)
    statements = key_statements(sentences, taken=decisions.keys() | actions.keys())
    return Minutes(
        Source.EXTRACTS,
        language,
        summary=[Item(sentence.text, sentence.evidence) for sentence in statements],
        decisions=without_repeats(decisions.values()),
        actions=without_repeats(actions.values()),
    )

"""Finds decisions and commitments, some of which take two speakers to make."""

from collections.abc import Sequence

from lastword.processors.minutes.extracts.cues import Kind
from lastword.processors.minutes.extracts.sentences import Sentence
from lastword.schemas.minutes import Item

_REPLY_WITHIN = 2  # Sentences.


def find_outcomes(sentences: Sequence[Sentence]) -> tuple[dict[int, Item], dict[int, Item]]:
    """Decisions and actions, each under its sentence's place."""
    decisions: dict[int, Item] = {}
    actions: dict[int, Item] = {}
    replies: set[int] = set()
    for place, sentence in enumerate(sentences):
        cue = sentence.wording.read(sentence.text)
        if cue is None or (place in replies and cue.kind is not Kind.DECISION):
            continue
        if cue.kind is Kind.DECISION:
            decisions[place] = Item(sentence.text, sentence.evidence)
        elif cue.kind is Kind.PROMISE:
            actions[place] = Item(sentence.text, sentence.evidence, _reference(sentence), cue.due)
        elif cue.kind is Kind.TASK:
            actions[place] = Item(sentence.text, sentence.evidence, cue.owner, cue.due)
        elif (answered := _assent(sentences, place)) is not None:
            reply = sentences[answered]
            evidence = list(dict.fromkeys(sentence.evidence + reply.evidence))
            if cue.kind is Kind.PROPOSAL:
                decisions[place] = Item(sentence.text, evidence)
                continue
            due = cue.due
            # A promise of other work is an action of its own, and keeps its date to itself.
            if not reply.wording.adds_work(reply.text, sentence.text):
                replies.add(answered)
                due = reply.wording.due(reply.text) or due
            actions[place] = Item(sentence.text, evidence, _reference(reply) or cue.owner, due)
    return decisions, actions


def _assent(sentences: Sequence[Sentence], place: int) -> int | None:
    """The place of the answer to this sentence, if it was a yes."""
    asker = sentences[place].speaker
    for later in range(place + 1, min(place + 1 + _REPLY_WITHIN, len(sentences))):
        reply = sentences[later]
        if asker is None or reply.speaker != asker:
            taken_back = any(  # "Okay. I disagree."
                more.speaker == reply.speaker and more.wording.objects(more.text)
                for more in sentences[later + 1 : later + 2]
            )
            return later if reply.wording.assents(reply.text) and not taken_back else None
    return None


def _reference(sentence: Sentence) -> str | None:
    return f"{{{sentence.speaker}}}" if sentence.speaker else None

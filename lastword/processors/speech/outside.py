"""The recogniser that is another server: sent only speech, and checked like the local one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lastword.audio.terms import RATE, Samples
from lastword.processors.openai_link import Link
from lastword.processors.speech.activity import CLEAR, FRAME_MS, Activity
from lastword.processors.speech.drafts import Draft, heard, make_drafts
from lastword.processors.speech.outside_server import Server
from lastword.processors.speech.phrases import Pack, find_phrases, offsets_ms, pack
from lastword.processors.speech.recogniser import Heard, Recogniser
from lastword.processors.speech.terms import first_terms
from lastword.processors.speech.timing import sounds
from lastword.processors.speech.vocabulary import corrects, misheard
from lastword.schemas.settings import Settings
from lastword.storage.errors import Unavailable

ANSWER_TIMEOUT_S = 300  # A request may queue behind those of every other worker.
CHECK_TIMEOUT_S = 15
TURN_PAUSE_MS = 400  # Where words have no times, requests are parted at every such pause.
SHORT_MS = 2000  # From less audio, a model guesses almost any language.
DEAF_MS = 10_000  # No word for this much clear speech is the server's fault, not the speaker's.
PROMPT_BYTES = 448  # Whisper reads 224 tokens of a prompt, and Groq refuses more.
LAST_TEMPERATURE = 0.4
WORD_CHANCE = 0.6  # Few servers say how sure they are of each word.


class NothingHeard(Exception):
    """The server reports success, and has no word for what is plainly speech."""


class OutsideRecogniser(Recogniser):
    def __init__(self, settings: Settings, timeout_s: float = ANSWER_TIMEOUT_S) -> None:
        self.at_once = settings.stt_at_once
        self._server = Server(settings, timeout_s)

    def transcribe(
        self,
        samples: Samples,
        *,
        language: str | None,
        spoken: Mapping[str, int],
        progress: Callable[[], None],
        vocabulary: Sequence[str] = (),
    ) -> Heard:
        activity = Activity(samples)
        if not (phrases := find_phrases(activity)):
            return Heard([], [])
        with self._server.link(progress) as link:
            window = _Window(self._server, link, activity, language, spoken, vocabulary)
            result = heard([it for each in pack(phrases) for it in window.best_drafts(each)])
        if not result.lines and activity.speech_ms(activity.whole, CLEAR) >= DEAF_MS:
            raise NothingHeard  # A failure is retried for minutes, and a gap is final.
        return result

    def check(self) -> None:
        """Only the part that runs here. The server was checked before a window was blamed."""
        Activity(np.zeros(RATE, np.float32))


def problem(settings: Settings) -> str | None:
    """One line, with the cause and the fix. It sends a second of silence."""
    server = Server(settings, CHECK_TIMEOUT_S)
    try:
        with server.link(lambda: None) as link:
            server.check(link, np.zeros(RATE, np.float32))
    except Unavailable as error:
        return str(error)
    return None


class _Window:
    """The work on one window."""

    def __init__(
        self,
        server: Server,
        link: Link,
        activity: Activity,
        language: str | None,
        spoken: Mapping[str, int],
        vocabulary: Sequence[str],
    ) -> None:
        self._server, self._link, self._activity = server, link, activity
        self._language = language
        self._prompted = first_terms(vocabulary, PROMPT_BYTES)
        self._other_terms = vocabulary[len(self._prompted) :]
        self._usual_language = max(spoken, key=spoken.__getitem__, default=None)
        # A server takes each request to be in one language.
        self._by_turns = not server.gives_times or (not language and len(spoken) > 1)

    def best_drafts(self, phrases: Pack) -> list[Draft]:
        """What is plainly wrong is redone in halves, down to single phrases.

        The halves replace the whole or nothing does. A server's times may be rough, so one phrase
        that was redone could bring words that its neighbour already has.
        """
        at = max(range(1, len(phrases)), key=lambda at: phrases[at].pause_before_ms, default=0)
        has_turns = at and phrases[at].pause_before_ms >= TURN_PAUSE_MS

        def in_halves() -> list[Draft]:
            return self.best_drafts(phrases[:at]) + self.best_drafts(phrases[at:])

        if has_turns and self._by_turns:
            return in_halves()
        whole = self._drafts(phrases, _prompt(self._prompted))
        if has_turns and self._by_turns:  # That reply had no times.
            return in_halves()
        if at and any(draft.wrong for draft in whole):
            if _improves(halves := in_halves(), whole):
                return halves
        elif whole[0].wrong:  # Greedy decoding loops, and a prompt can make a model skip.
            again = self._drafts(phrases, {"temperature": LAST_TEMPERATURE})
            whole = again if again[0].improves_on(whole[0]) else whole
        whole = self._reminded(phrases, whole)
        return self._filled(whole) if at else whole

    def _filled(self, drafts: list[Draft]) -> list[Draft]:
        """A short phrase with no word is mostly a hum, and not worth the halves. It goes alone."""
        filled = list(drafts)
        for at, draft in enumerate(drafts):
            if draft.suspect and not (draft.guesses or draft.wrong):
                (alone,) = self._drafts((draft.phrase,), {})
                if alone.improves_on(draft) and not _echoes(alone, filled[:at], filled[at + 1 :]):
                    filled[at] = alone
        return filled

    def _reminded(self, phrases: Pack, drafts: list[Draft]) -> list[Draft]:
        """Asks again if it may have misheard a term for which the prompt had no room."""
        guesses = [replace(it, chance=WORD_CHANCE) for draft in drafts for it in draft.guesses]
        if not (terms := misheard(self._other_terms, guesses)):
            return drafts
        again = self._drafts(phrases, _prompt([*terms, *self._prompted]))
        corrected = any(corrects(new, old, terms) for new, old in zip(again, drafts, strict=True))
        return again if corrected and _is_no_worse(again, drafts) else drafts

    def _drafts(self, phrases: Pack, hints: dict[str, Any]) -> list[Draft]:
        short = offsets_ms(phrases)[-1] < SHORT_MS
        if language := self._language or (self._usual_language if short else None):
            hints = hints | {"language": language}
        samples = np.concatenate([self._activity.samples(phrase.span) for phrase in phrases])
        reply = self._server.transcribe(self._link, samples, hints)
        self._by_turns |= not reply.is_timed and offsets_ms(phrases)[-1] >= 2 * SHORT_MS
        language = language or reply.spoken_language() or self._usual_language or "en"
        if not short:
            self._usual_language = language
        return make_drafts(self._activity, phrases, language, reply.decoding(self._voice(phrases)))

    def _voice(self, phrases: Pack) -> Samples:
        """The chance of speech in each frame of the phrases, once they are joined."""
        instants_ms = np.concatenate([np.arange(*phrase.span) for phrase in phrases])
        return self._activity.chance[instants_ms[::FRAME_MS] // FRAME_MS]


def _echoes(draft: Draft, before: Sequence[Draft], after: Sequence[Draft]) -> bool:
    """Whether the words next to it are its own, which rough times had put there."""

    def words(drafts: Sequence[Draft]) -> list[str]:
        texts = (guess.text.casefold() for each in drafts for guess in each.guesses)
        return ["".join(filter(str.isalnum, text)) for text in texts]

    own = words([draft])
    return not set(own).isdisjoint(words(before)[-len(own) :] + words(after)[: len(own)])


def _improves(redone: Sequence[Draft], earlier: Sequence[Draft]) -> bool:
    """The earlier try had more context, so it stands unless this one is plainly better."""
    return _is_no_worse(redone, earlier) and _faults(redone) < _faults(earlier)


def _is_no_worse(redone: Sequence[Draft], earlier: Sequence[Draft]) -> bool:
    return _faults(redone) <= _faults(earlier) and _said(redone) >= 0.9 * _said(earlier)


def _faults(drafts: Sequence[Draft]) -> tuple[int, int]:
    return sum(it.repeats for it in drafts), sum(it.missed_ms for it in drafts if it.suspect)


def _said(drafts: Sequence[Draft]) -> int:
    return sum(sounds(guess.text) for it in drafts if not it.repeats for guess in it.guesses)


def _prompt(terms: Sequence[str]) -> dict[str, Any]:
    fitting = first_terms(terms, PROMPT_BYTES)
    return {"prompt": f"{', '.join(fitting)}."} if fitting else {}

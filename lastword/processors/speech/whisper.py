"""The recogniser: Whisper, given only speech, with each result checked and redone if wrong."""

import itertools
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speech.activity import FRAME_MS, VOICED, Activity, Span, joined
from lastword.processors.speech.drafts import WORD_MS, Draft, make_drafts
from lastword.processors.speech.languages import Evidence, choose_languages
from lastword.processors.speech.lines import make_lines
from lastword.processors.speech.network import Input, Network
from lastword.processors.speech.phrases import Pack, Phrase, find_phrases, offsets_ms, pack
from lastword.processors.speech.recogniser import Heard, Recogniser, Word
from lastword.schemas.settings import Settings


class Whisper(Recogniser):
    def __init__(self, settings: Settings) -> None:
        self.network = Network(settings)

    def transcribe(
        self,
        samples: Samples,
        *,
        language: str | None,
        spoken: Mapping[str, int],
        progress: Callable[[], None],
    ) -> Heard:
        window = _Window(self.network, Activity(samples), progress)
        phrases = find_phrases(window.activity)
        if language or not self.network.multilingual:
            languages = [language or "en"] * len(phrases)
        else:
            languages = window.detect_languages(phrases, spoken)
        drafts = []
        for each in sorted(set(languages)):
            own = [phrase for phrase, its in zip(phrases, languages, strict=True) if its == each]
            drafts += window.best_drafts(own, each)
        return _heard(sorted(drafts, key=lambda draft: draft.phrase))

    def check(self) -> None:
        second = np.zeros(1000 * SAMPLES_PER_MS, np.float32)
        Activity(second)
        self.network.decode([self.network.encode(second, 2000)], "en", timed=False)


class _Window:
    """The work on one window. No pack is encoded twice."""

    def __init__(self, network: Network, activity: Activity, progress: Callable[[], None]) -> None:
        self.activity = activity
        self._network = network
        self._progress = progress
        self._inputs: dict[Pack, Input] = {}

    def detect_languages(self, phrases: Sequence[Phrase], spoken: Mapping[str, int]) -> list[str]:
        evidence = []
        for each in pack(phrases):
            for phrase, place in zip(each, itertools.pairwise(offsets_ms(each)), strict=True):
                chances = self._network.languages(self._input(each), Span(*place))
                evidence.append(Evidence(self.activity.speech_ms(phrase.span, VOICED), chances))
            self._progress()
        return choose_languages(evidence, spoken)

    def best_drafts(self, phrases: Sequence[Phrase], language: str) -> list[Draft]:
        """Decode the phrases; redo the suspect ones together; then what is still wrong, alone."""
        best = {draft.phrase: draft for draft in self._drafts(pack(phrases), language, timed=False)}

        def redo(packs: Sequence[Pack], *, timed: bool) -> None:
            for draft in self._drafts(packs, language, timed=timed):
                if draft.improves_on(best[draft.phrase]):
                    best[draft.phrase] = draft

        # Each try differs from the last in its input and its prompt, as sampling is not used.
        redo(pack([phrase for phrase in phrases if best[phrase].suspect]), timed=True)
        redo([(phrase,) for phrase in phrases if best[phrase].wrong], timed=False)
        return list(best.values())

    def _drafts(self, packs: Sequence[Pack], language: str, *, timed: bool) -> list[Draft]:
        drafts = []
        for start in range(0, len(packs), self._network.batch_size):
            batch = packs[start : start + self._network.batch_size]
            decodings = self._network.decode([*map(self._input, batch)], language, timed=timed)
            self._progress()
            for phrases, decoding in zip(batch, decodings, strict=True):
                drafts += make_drafts(self.activity, phrases, language, decoding)
        return drafts

    def _input(self, phrases: Pack) -> Input:
        if phrases not in self._inputs:
            samples = np.concatenate([self.activity.samples(phrase.span) for phrase in phrases])
            self._inputs[phrases] = self._network.encode(samples)
        return self._inputs[phrases]


def _heard(drafts: Sequence[Draft]) -> Heard:
    lines = []
    for language, turn in itertools.groupby(drafts, lambda draft: draft.language):
        words = [Word(*guess.span, guess.text) for draft in turn for guess in draft.guesses]
        lines += make_lines(words, language)
    # Among words, a short sound with none is a hum. With no word at all, Whisper may be broken.
    missed = [d.missed for d in drafts if d.unheard or (not lines and d.missed_clear_ms >= WORD_MS)]
    return Heard(lines, list(joined(missed, pause_ms=FRAME_MS)))

"""The recogniser: Whisper, given only speech, with each result checked and redone if wrong."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speech.activity import VOICED, Activity, Span
from lastword.processors.speech.drafts import Draft, heard, make_drafts
from lastword.processors.speech.languages import Evidence, choose_languages
from lastword.processors.speech.network import Input, Network
from lastword.processors.speech.phrases import Pack, Phrase, find_phrases, offsets_ms, pack
from lastword.processors.speech.recogniser import Heard, Recogniser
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
        vocabulary: Sequence[str] = (),
    ) -> Heard:
        window = _Window(self.network, Activity(samples), progress)
        phrases = find_phrases(window.activity)
        if not self.network.multilingual:
            languages = ["en"] * len(phrases)
        elif language and self.network.knows(language):
            languages = [language] * len(phrases)
        else:  # Failing on a language that this model lacks would cost the whole meeting.
            languages = window.detect_languages(phrases, spoken)
        drafts = []
        for each in sorted(set(languages)):
            own = [phrase for phrase, its in zip(phrases, languages, strict=True) if its == each]
            drafts += window.best_drafts(own, each)
        return heard(sorted(drafts, key=lambda draft: draft.phrase))

    def check(self) -> None:
        second = np.zeros(1000 * SAMPLES_PER_MS, np.float32)
        Activity(second)
        source = self.network.encode(second)
        if self.network.multilingual:
            self.network.languages(source, Span(0, 1000))
        self.network.decode([source], "en", timed=False)


class _Window:
    """The work on one window."""

    def __init__(self, network: Network, activity: Activity, progress: Callable[[], None]) -> None:
        self.activity = activity
        self._network = network
        self._progress = progress
        # What language detection encoded. With one language, these are the packs to decode.
        self._kept: dict[Pack, Input] = {}

    def detect_languages(self, phrases: Sequence[Phrase], spoken: Mapping[str, int]) -> list[str]:
        evidence = []
        for each in pack(phrases):
            source = self._kept[each] = self._encode(each)
            for phrase, place in zip(each, itertools.pairwise(offsets_ms(each)), strict=True):
                chances = self._network.languages(source, Span(*place))
                evidence.append(Evidence(self.activity.speech_ms(phrase.span, VOICED), chances))
            self._progress()
        return choose_languages(evidence, spoken)

    def best_drafts(self, phrases: Sequence[Phrase], language: str) -> list[Draft]:
        """Decode the phrases; redo the suspect ones together; then what is still wrong, alone."""
        best = {draft.phrase: draft for draft in self._drafts(pack(phrases), language)}

        def keep_better(drafts: Iterable[Draft]) -> None:
            best.update((new.phrase, new) for new in drafts if new.improves_on(best[new.phrase]))

        # Sampling would not be repeatable, so a try must differ from the last in input or manner.
        suspects = [phrase for phrase in phrases if best[phrase].suspect]
        keep_better(self._drafts(pack(suspects), language, thorough=len(suspects) == len(phrases)))
        still_wrong = [(phrase,) for phrase in phrases if best[phrase].wrong]
        keep_better(self._drafts(still_wrong, language, thorough=True))
        return list(best.values())

    def _drafts(
        self, packs: Sequence[Pack], language: str, *, thorough: bool = False
    ) -> Iterator[Draft]:
        """A thorough try is as Whisper was mostly trained: a full input, with timestamps."""
        for start in range(0, len(packs), self._network.batch_size):
            batch = packs[start : start + self._network.batch_size]
            inputs = [self._encode(phrases, thorough) for phrases in batch]
            decodings = self._network.decode(inputs, language, timed=thorough)
            self._progress()
            for phrases, decoding in zip(batch, decodings, strict=True):
                yield from make_drafts(self.activity, phrases, language, decoding)

    def _encode(self, phrases: Pack, thorough: bool = False) -> Input:
        if phrases in self._kept and not thorough:
            return self._kept.pop(phrases)
        samples = np.concatenate([self.activity.samples(phrase.span) for phrase in phrases])
        return self._network.encode(samples, thorough=thorough)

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
from lastword.processors.speech.vocabulary import corrects, misheard
from lastword.schemas.settings import Settings

HINTS_A_PHRASE = 3


class Whisper(Recogniser):
    def __init__(self, settings: Settings) -> None:
        self.network = Network(settings)
        self.at_once = self.network.engine.at_once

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
        elif language and language in self.network.tokens.languages:
            languages = [language] * len(phrases)
        else:  # Failing on a language that this model lacks would cost the whole meeting.
            languages = window.detect_languages(phrases, spoken)
        drafts: list[Draft] = []
        for each in sorted(set(languages)):
            own = [phrase for phrase, its in zip(phrases, languages, strict=True) if its == each]
            drafts += window.respelt(window.best_drafts(own, each), each, vocabulary)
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
        self._encoded: dict[tuple[Pack, bool], Input] = {}

    def detect_languages(self, phrases: Sequence[Phrase], spoken: Mapping[str, int]) -> list[str]:
        evidence = []
        for each in pack(phrases):  # With one language, these are also the packs to decode.
            places = [Span(*place) for place in itertools.pairwise(offsets_ms(each))]
            found = self._network.languages_of_each(self._encode(each), places)
            for phrase, chances in zip(each, found, strict=True):
                evidence.append(Evidence(self.activity.speech_ms(phrase.span, VOICED), chances))
        return choose_languages(evidence, spoken)

    def best_drafts(self, phrases: Sequence[Phrase], language: str) -> dict[Phrase, Draft]:
        """Decode the phrases; redo the suspect ones together; then what is still wrong, alone."""
        best = {draft.phrase: draft for draft in self._drafts(pack(phrases), language)}

        def keep_better(drafts: Iterable[Draft]) -> None:
            best.update((new.phrase, new) for new in drafts if new.improves_on(best[new.phrase]))

        # Sampling would not be repeatable, so a try must differ from the last in input or manner.
        suspects = [phrase for phrase in phrases if best[phrase].suspect]
        keep_better(self._drafts(pack(suspects), language, thorough=len(suspects) == len(phrases)))
        still_wrong = [(phrase,) for phrase in phrases if best[phrase].wrong]
        keep_better(self._drafts(still_wrong, language, thorough=True))
        return best

    def respelt(
        self, best: dict[Phrase, Draft], language: str, vocabulary: Sequence[str]
    ) -> Iterable[Draft]:
        """Decode again each pack that may hold a misheard term, with a reminder of those terms."""
        for each in pack(list(best)) if vocabulary else ():
            terms = {p: misheard(vocabulary, best[p].guesses)[:HINTS_A_PHRASE] for p in each}
            by_rank = itertools.chain(*itertools.zip_longest(*terms.values()))
            if hints := list(dict.fromkeys(filter(None, by_rank))):
                for new in self._drafts([each], language, hints=hints):
                    if corrects(new, best[new.phrase], terms[new.phrase]):
                        best[new.phrase] = new
        return best.values()

    def _drafts(
        self,
        packs: Sequence[Pack],
        language: str,
        *,
        thorough: bool = False,
        hints: Sequence[str] = (),
    ) -> Iterator[Draft]:
        """A thorough try is as Whisper was mostly trained: a full input, with timestamps."""
        size = self._network.engine.batch_size
        for batch in (packs[start : start + size] for start in range(0, len(packs), size)):
            inputs = [self._encode(phrases, thorough) for phrases in batch]
            decodings = self._network.decode(
                inputs, language, timed=thorough, hints=hints, progress=self._progress
            )
            for phrases, decoding in zip(batch, decodings, strict=True):
                yield from make_drafts(self.activity, phrases, language, decoding)

    def _encode(self, phrases: Pack, thorough: bool = False) -> Input:
        if (phrases, thorough) not in self._encoded:
            samples = np.concatenate([self.activity.samples(phrase.span) for phrase in phrases])
            self._encoded[phrases, thorough] = self._network.encode(samples, thorough=thorough)
            self._progress()
        return self._encoded[phrases, thorough]

"""Beam search that is only as wide as Whisper is unsure: mostly one beam, so it costs little."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lastword.processors.speech.cpu.alignment import align
from lastword.processors.speech.cpu.products import Floats
from lastword.processors.speech.cpu.steps import Steps
from lastword.processors.speech.engine import Input, Manner, Writing
from lastword.processors.speech.tokens import Tokens

MAX_BEAMS = 3  # More were no more accurate.
MARGIN = 2  # A beam whose log chance is this far under the best one's is given up.
# Added to the log chance of a favoured series' first token, and of each later one. Whisper judges
# whether a term was said, but knows less of how it is spelt.
FAVOUR_TO_START, FAVOUR_TO_GO_ON = 1.5, 3.5
REJOINED = 2  # Beams that end in this many equal tokens go on alike, so only the best is kept.


@dataclass(frozen=True)
class _Beam:
    places: tuple[int, ...]
    """Where the prompt and all its tokens but the last are in the decoder's past."""
    tokens: tuple[int, ...] = ()
    log_chances: tuple[float, ...] = ()
    attention: tuple[Floats, ...] = ()
    score: float = 0

    def favours(self, series: Sequence[tuple[int, ...]]) -> dict[int, float]:
        """For each token that would start one of the series, or go on with one."""
        return {each[0]: FAVOUR_TO_START for each in series} | {
            each[done]: FAVOUR_TO_GO_ON
            for each in series
            for done in range(1, len(each))
            if self.tokens[-done:] == each[:done]
        }


class _Search:
    """The beams of one input."""

    def __init__(self, source: Input, tokens: Tokens, manner: Manner, prompt_length: int) -> None:
        self._source, self._end = source, tokens.end
        self._width, self._favoured = min(manner.beams, MAX_BEAMS), manner.favoured
        self.beams = [_Beam(tuple(range(prompt_length - 1)))]
        self._ended: list[_Beam] = []

    def advance(self, log_chances: Floats, attention: Floats, first_place: int) -> None:
        """Row n of each array answers beam n, whose last token is now at `first_place` + n."""
        scores = log_chances[: len(self.beams)] + np.array(
            [[b.score] for b in self.beams], np.float32
        )
        for row, beam in enumerate(self.beams):
            for token, favour in beam.favours(self._favoured).items():
                scores[row, token] += favour
        near = np.flatnonzero(scores >= scores.max() - MARGIN)
        best = near[np.argsort(-scores.flat[near], kind="stable")[: self._width]]
        options = [
            _Beam(
                (*self.beams[row].places, first_place + row),
                (*self.beams[row].tokens, token),
                (*self.beams[row].log_chances, float(log_chances[row, token])),
                (*self.beams[row].attention, attention[:, row]),
                float(scores[row, token]),
            )
            for row, token in (divmod(at, scores.shape[1]) for at in best.tolist())
        ]
        endings = [beam.tokens[-REJOINED:] for beam in options]
        longer = [beam for at, beam in enumerate(options) if endings[at] not in endings[:at]]
        self._ended += [beam for beam in longer if beam.tokens[-1] == self._end]
        self.beams = [beam for beam in longer if beam.tokens[-1] != self._end]
        if longer[0].tokens[-1] == self._end:
            self.beams = []
        elif len(longer[0].tokens) >= self._source.max_tokens:
            self._ended, self.beams = self._ended or longer[:1], []

    def writing(self, no_speech: float) -> Writing:
        beam = max(self._ended, key=lambda beam: beam.score / len(beam.tokens))
        text = [at for at, token in enumerate(beam.tokens) if token < self._end]
        if not text:
            return Writing([], [], [0], True, no_speech)
        closing = min(text[-1] + 1, len(beam.tokens) - 1)
        attention = np.stack([beam.attention[at] for at in (*text, closing)], axis=1)
        starts = align(attention[..., : self._source.steps])
        kept = text[: len(starts) - 1]
        return Writing(
            [beam.tokens[at] for at in kept],
            np.exp([beam.log_chances[at] for at in kept]).tolist(),
            starts,
            beam.tokens[-1] == self._end or len(kept) < len(text),
            no_speech,
        )


def search(
    steps: Steps,
    sources: Sequence[Input],
    manner: Manner,
    tokens: Tokens,
    progress: Callable[[], None],
) -> list[Writing]:
    first_timestamp = tokens.untimed + 1
    prompt = [*manner.context, *manner.start, first_timestamp if manner.timed else tokens.untimed]
    barred = [*tokens.not_speech, *range(tokens.start, first_timestamp)]
    allowed = slice(None if manner.timed else tokens.start)
    searches = [_Search(source, tokens, manner, len(prompt)) for source in sources]

    in_order = np.tile(np.tri(len(prompt), dtype=bool), (len(sources), 1, 1))
    log_chances, attention = steps.take(np.array([prompt] * len(sources)), in_order)
    no_speech = np.exp(log_chances[:, len(manner.context), tokens.no_speech]).tolist()
    log_chances, attention, place = log_chances[:, -1:], attention[:, :, -1:], len(prompt) - 1
    log_chances[..., [tokens.space, tokens.end]] = -np.inf
    live = searches
    while True:
        progress()
        log_chances[..., barred] = -np.inf
        for at, each in enumerate(live):
            each.advance(log_chances[at, :, allowed], attention[at], place)
        place += log_chances.shape[1]
        going = [at for at, each in enumerate(live) if each.beams]
        if not going:
            return [each.writing(chance) for each, chance in zip(searches, no_speech, strict=True)]
        if len(going) < len(live):
            live = [live[at] for at in going]
            steps.keep(going)
        log_chances, attention = _step(steps, live, place)


def _step(steps: Steps, searches: Sequence[_Search], place: int) -> tuple[Floats, Floats]:
    """An input with fewer beams than the widest has idle rows, which read only themselves."""
    width = max(len(each.beams) for each in searches)
    last_tokens = np.zeros((len(searches), width), np.int64)
    reads = np.tile(np.eye(width, place + width, place, dtype=bool), (len(searches), 1, 1))
    for at, each in enumerate(searches):
        for row, beam in enumerate(each.beams):
            last_tokens[at, row] = beam.tokens[-1]
            reads[at, row, beam.places] = True
    return steps.take(last_tokens, reads)

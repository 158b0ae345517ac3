"""Reads a transcription server's reply as timed words, whether it times words, segments or nothing.

The text is the truth, since OpenAI's words lack their punctuation and whisper.cpp's are fragments.
Whatever is timed only says where the text's letters lie.
"""

import math
import re
from collections.abc import Sequence
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, model_validator

from lastword.processors.speech.activity import FRAME_MS, Span
from lastword.processors.speech.lines import UNSPACED
from lastword.processors.speech.network import Decoding, Guess
from lastword.schemas.languages import language_named

_NOT_SPEECH = re.compile(r"\[[A-Z_ ]+\]|<\|[^|]*\|>|[\x00-\x08]")  # Such as [BLANK_AUDIO].
_HANGUL = re.compile(r"[\uac00-\ud7a3]")
_SILENCE_WEIGHT = 0.001  # Above 0, so that every instant has a place of its own.


class _Piece(BaseModel):
    """A word or a segment. Its times are in seconds."""

    text: str = Field("", validation_alias=AliasChoices("word", "text"))
    start: FiniteFloat | None = None
    end: FiniteFloat | None = None
    avg_logprob: float | None = None
    no_speech_prob: float | None = None
    words: list["_Piece"] | None = None


class _Language(BaseModel):
    code: str = ""


class Reply(BaseModel):
    text: str = ""
    language: str | None = None
    languages: list[_Language] | None = None
    segments: list[_Piece] | None = None
    words: list[_Piece] | None = None

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if self.segments is None and "text" not in self.model_fields_set:
            raise ValueError("It is no transcript.")
        self.text = self.text or " ".join(segment.text for segment in self.segments or [])
        return self

    @property
    def is_timed(self) -> bool:
        """Whether it says more of where its words lie than that they are somewhere."""
        return len(self._pieces()) > 1 or len(_words(self.text)) < 2

    def spoken_language(self) -> str | None:
        names = [self.language or "", *(each.code for each in self.languages or [])]
        named = next(filter(None, map(language_named, names)), None)
        return named or ("ko" if _HANGUL.search(self.text) else None)

    def decoding(self, voice: NDArray[np.float32]) -> Decoding:
        """`voice` is the chance of speech in each frame of the audio that was sent."""
        words = _words(self.text)
        if not words:
            return Decoding([], finished=True, no_speech=1)
        starts, ends = _letter_times(self._pieces(), voice)
        edges = np.cumsum([0, *map(_letters, words)])
        edges = edges * len(starts) // edges[-1]
        segments = self.segments or []
        logs = [min(0, each.avg_logprob) for each in segments if each.avg_logprob is not None]
        chance = math.exp(fmean(logs or [0]))
        guesses = [
            Guess(Span(round(starts[first]), round(ends[max(first, end - 1)])), word, chance)
            for word, first, end in zip(words, edges, edges[1:], strict=False)
        ]
        no_speech = min((each.no_speech_prob or 0 for each in segments), default=0)
        return Decoding(guesses, finished=True, no_speech=no_speech)

    def _pieces(self) -> list[_Piece]:
        """The finest timed pieces that account for the text."""
        segments = self.segments or []
        nested = [word for segment in segments for word in segment.words or []]
        letters = _letters(self.text)
        for pieces in (self.words or [], nested, segments):
            timed = [each for each in pieces if None not in (each.start, each.end)]
            timed = [each for each in timed if _letters(each.text)]
            if abs(sum(_letters(each.text) for each in timed) - letters) <= letters / 10:
                return timed
        return [_Piece(text=self.text)]


def _words(text: str) -> list[str]:
    """Each with its leading space and its punctuation. In an unspaced script, each letter."""
    words = [""]
    for part in re.findall(r" ?\S", " " + " ".join(_NOT_SPEECH.sub("", text).split())):
        spaced = part[0] == " " and part[1] not in "?!:;"  # French puts a space before these.
        starts = spaced or (part.isalnum() and UNSPACED.search(words[-1][-1] + part))
        if starts and any(map(str.isalnum, words[-1])):
            words.append("")
        words[-1] += part
    if not any(map(str.isalnum, words[-1])):
        marks = words.pop()
        words[-1:] = [word + marks for word in words[-1:]]
    return words


def _letters(text: str) -> int:
    return sum(map(str.isalnum, _NOT_SPEECH.sub("", text)))


def _letter_times(
    pieces: Sequence[_Piece], voice: NDArray[np.float32]
) -> tuple[list[float], list[float]]:
    """When each letter starts and ends, in ms: a piece's letters share its voiced time evenly."""
    clock_ms = np.arange(len(voice) + 1) * FRAME_MS
    voiced = np.cumsum([0, *(voice + _SILENCE_WEIGHT)])
    starts: list[float] = []
    ends: list[float] = []
    for piece in pieces:
        bounds_ms = 1000 * (piece.start or 0), math.inf if piece.end is None else 1000 * piece.end
        first, last = sorted(np.interp(bounds_ms, clock_ms, voiced))
        edges = np.interp(np.linspace(first, last, _letters(piece.text) + 1), voiced, clock_ms)
        starts += edges[:-1].tolist()
        ends += edges[1:].tolist()
    return starts, ends

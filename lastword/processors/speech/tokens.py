"""Whisper's tokens: the special ones by name, and the rest as words."""

import re
from pathlib import Path

import tokenizers
from faster_whisper.tokenizer import Tokenizer

from lastword.processors.speech.lines import UNSPACED

MULTILINGUAL_EOT = 50257  # English-only models have one ordinary token fewer.


class Tokens:
    def __init__(self, folder: Path) -> None:
        self._all = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.multilingual: bool = self._all.token_to_id("<|endoftext|>") == MULTILINGUAL_EOT
        english = self._tokenizer("en")
        self.end: int = english.eot
        """Every lower token is text."""
        self.start: int = english.sot
        self.earlier: int = english.sot_prev
        self.no_speech: int = english.no_speech
        self.untimed: int = english.no_timestamps
        """Every higher token is a timestamp."""
        self.space: int = english.encode(" ")[0]
        self.not_speech: tuple[int, ...] = english.non_speech_tokens
        self.languages: dict[str, int] = {
            str(self._all.id_to_token(token)).strip("<|>"): token
            for token in range(self.start + 1, english.translate)
        }

    def opening(self, language: str) -> tuple[int, ...]:
        return tuple(self._tokenizer(language).sot_sequence)

    def of_text(self, text: str) -> list[int]:
        """Only ordinary tokens, even where the text spells a special one."""
        pieces = re.split(r"(?<=<)", text)  # Each special token starts with "<|".
        encodings = (self._all.encode(piece, add_special_tokens=False) for piece in pieces)
        return [token for encoding in encodings for token in encoding.ids]

    def words(self, tokens: list[int], language: str) -> list[tuple[str, int]]:
        """Each word or mark of punctuation, with its number of tokens.

        The tokenizer starts a new piece at any punctuation, even within " a.m" or " $3.5".
        """
        words: list[tuple[str, int]] = []
        for text, own in zip(*self._tokenizer(language).split_to_word_tokens(tokens), strict=True):
            length = len(own)
            joins = any(map(str.isalnum, text)) and not text[0].isspace()
            if words and joins and not UNSPACED.search(words[-1][0] + text):
                before, tokens_before = words.pop()
                text, length = before + text, tokens_before + length
            words.append((text, length))
        return words

    def _tokenizer(self, language: str) -> Tokenizer:
        return Tokenizer(self._all, self.multilingual, "transcribe", language)

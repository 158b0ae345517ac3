"""Cuts a meeting into parts that fit the model, leaving nothing out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lastword.processors.minutes.model.prompts import count_tokens, line_tokens
from lastword.processors.minutes.terms import Line

_WORD = re.compile(r"\S{1,20}\s*")  # Bounded, for scripts that are written without spaces.


def split_long(lines: Sequence[Line], max_tokens: int) -> Iterator[Line]:
    """The same lines, with any that is too long continued on more lines of the same id."""
    for line in lines:
        if line_tokens(line) <= max_tokens:
            yield line
            continue
        text_tokens = max_tokens - line_tokens(replace(line, text=""))
        piece, used = "", 0
        for word in _WORD.findall(line.text):
            if piece and used + count_tokens(word) > text_tokens:
                yield replace(line, text=piece)
                piece, used = "", 0
            piece, used = piece + word, used + count_tokens(word)
        yield replace(line, text=piece)


def take(lines: Sequence[Line], start: int, max_tokens: int) -> Sequence[Line]:
    """As many lines from `start` as fit, and at least one."""
    stop, used = start + 1, line_tokens(lines[start])
    while stop < len(lines) and (used := used + line_tokens(lines[stop])) <= max_tokens:
        stop += 1
    return lines[start:stop]


def ever_smaller(
    lines: Sequence[Line], start: int, max_tokens: int
) -> Iterator[tuple[int, Sequence[Line]]]:
    """Each size to try for the part at `start`, with that part, halving down to one line."""
    while True:
        part = take(lines, start, max_tokens)
        yield max_tokens, part
        if len(part) == 1:
            return
        max_tokens = sum(map(line_tokens, part)) // 2

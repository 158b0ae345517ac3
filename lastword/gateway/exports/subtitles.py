"""SubRip and WebVTT, which hold only the spoken lines."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lastword.gateway.exports.outline import name, one_line, position, spoken

if TYPE_CHECKING:
    from lastword.gateway.models import Export, Segment

WORD_JOINER = "\N{WORD JOINER}"


def as_srt(export: Export) -> str:
    return "".join(
        f"{number}\n{cue_times(segment, ',')}\n{subrip_text(spoken(export, segment))}\n\n"
        for number, segment in enumerate(cues(export), start=1)
    )


def as_vtt(export: Export) -> str:
    def cue(segment: Segment) -> str:
        speaker = html.escape(name(export, segment), quote=False)
        text = html.escape(one_line(segment.text), quote=False)
        # After "-", the tag's own ">" would make an arrow, which ends the cue.
        voice = speaker and f"<v {speaker.replace('--', '-&#45;')}>"
        return f"{cue_times(segment, '.')}\n{voice}{text}\n\n"

    return "WEBVTT\n\n" + "".join(map(cue, cues(export)))


def cues(export: Export) -> Iterator[Segment]:
    segments = sorted(export.segments, key=lambda segment: segment.start_ms)
    return (segment for segment in segments if one_line(segment.text))


def cue_times(segment: Segment, decimal_mark: str) -> str:
    times_ms = segment.start_ms, max(segment.end_ms, segment.start_ms + 1)  # A cue must last.
    return " --> ".join(f"{position(ms)}{decimal_mark}{ms % 1000:03}" for ms in times_ms)


def subrip_text(text: str) -> str:
    """SubRip has no escapes, so an invisible character breaks up whatever a player would obey.

    That is not enough for braces, whose contents players hide: they become their wide forms.
    """
    text = re.sub(r"[<\\]|--(?=>)|&(?=#?\w+;)", rf"\g<0>{WORD_JOINER}", text)
    return text.translate(str.maketrans("{}", "\uff5b\uff5d"))

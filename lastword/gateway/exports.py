"""A meeting as a file. In every format, what people typed or said stays text."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:  # `lastword --help` needs ExportFormat, and should not wait for pydantic.
    from lastword.gateway.models import Export, Gap, Meeting, Segment


class ExportFormat(StrEnum):
    JSON = "json"
    TXT = "txt"
    MD = "md"
    SRT = "srt"
    VTT = "vtt"


GAP_CAUSES = {
    "audio_missing": "the audio never arrived",
    "not_transcribed": "the audio could not be transcribed",
}
INCOMPLETE = "This transcript is not complete yet."
WORD_JOINER = "\N{WORD JOINER}"
FILE_NAME_CHARS = 60  # At 4 bytes each, still within the usual limit of 255 bytes.


def render(export: Export, format: ExportFormat) -> bytes:
    return FORMATS[format][1](export).encode()


def media_type(format: ExportFormat) -> str:
    return FORMATS[format][0]


def content_disposition(export: Export, format: ExportFormat) -> str:
    """Names the file after the title, with an ASCII name for clients that lack RFC 6266."""

    def file_name(flags: re.RegexFlag) -> str:
        words = " ".join(re.findall(r"\w[\w-]*", export.title, flags))
        return f"{words[:FILE_NAME_CHARS].strip() or 'meeting'}.{format}"

    plain, full = file_name(re.ASCII), file_name(re.UNICODE)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(full)}"


def as_json(export: Export) -> str:
    return export.model_dump_json(indent=2) + "\n"


def as_txt(export: Export) -> str:
    lines = (f"[{start}] {text}" for start, text in timeline(export, spoken, unheard))
    return blocks(one_line(export.title), "\n".join(notes(export)), "\n".join(lines))


def as_md(export: Export) -> str:
    def paragraph(segment: Segment) -> str:
        speaker = markdown_text(segment.speaker or "")
        return f"{speaker and f'**{speaker}:** '}{markdown_text(segment.text)}"

    paragraphs = timeline(export, paragraph, lambda gap: f"*{unheard(gap)}*")
    # Users' text never starts a line, where Markdown has a second set of rules.
    return blocks(
        f"# {markdown_text(export.title)}",
        *(f"> {markdown_text(note)}" for note in notes(export)),
        *(f"`{start}` {text}" for start, text in paragraphs),
    )


def as_srt(export: Export) -> str:
    return "".join(
        f"{number}\n{cue_times(segment, ',')}\n{subrip_text(spoken(segment))}\n\n"
        for number, segment in enumerate(cues(export), start=1)
    )


def as_vtt(export: Export) -> str:
    def cue(segment: Segment) -> str:
        speaker = html.escape(one_line(segment.speaker or ""), quote=False)
        text = html.escape(one_line(segment.text), quote=False)
        # After "-", the tag's own ">" would make an arrow, which ends the cue.
        voice = speaker and f"<v {speaker.replace('--', '-&#45;')}>"
        return f"{cue_times(segment, '.')}\n{voice}{text}\n\n"

    return "WEBVTT\n\n" + "".join(map(cue, cues(export)))


FORMATS: dict[ExportFormat, tuple[str, Callable[[Export], str]]] = {
    ExportFormat.JSON: ("application/json", as_json),
    ExportFormat.TXT: ("text/plain; charset=utf-8", as_txt),
    ExportFormat.MD: ("text/markdown; charset=utf-8", as_md),
    ExportFormat.SRT: ("application/x-subrip; charset=utf-8", as_srt),
    ExportFormat.VTT: ("text/vtt; charset=utf-8", as_vtt),
}


def timeline(
    export: Export, segment_text: Callable[[Segment], str], gap_text: Callable[[Gap], str]
) -> list[tuple[str, str]]:
    """The start and the text of every segment, with the gaps in their places."""
    entries = [(segment.start_ms, segment_text(segment)) for segment in export.segments]
    entries += [(gap.start_ms, gap_text(gap)) for gap in export.gaps]
    entries.sort(key=lambda entry: entry[0])
    return [(position(start_ms), text) for start_ms, text in entries]


def cues(export: Export) -> Iterator[Segment]:
    segments = sorted(export.segments, key=lambda segment: segment.start_ms)
    return (segment for segment in segments if one_line(segment.text))


def transcript_notices(meeting: Meeting) -> list[str]:
    """Whoever asked for a transcript does not miss the minutes."""
    return [notice.message for notice in meeting.notices if notice.code != "no_minutes"]


def notes(export: Export) -> list[str]:
    messages = [] if export.transcript_complete else [INCOMPLETE]
    messages += transcript_notices(export)
    return [f"Note: {one_line(message)}" for message in messages]


def spoken(segment: Segment) -> str:
    speaker = one_line(segment.speaker or "")
    return f"{speaker and f'{speaker}: '}{one_line(segment.text)}"


def unheard(gap: Gap) -> str:
    return f"(Gap until {position(gap.end_ms)}: {GAP_CAUSES[gap.cause]}.)"


def blocks(*texts: str) -> str:
    return "\n\n".join(filter(None, texts)) + "\n"


def position(position_ms: int) -> str:
    minutes, seconds = divmod(position_ms // 1000, 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def cue_times(segment: Segment, decimal_mark: str) -> str:
    times_ms = segment.start_ms, max(segment.end_ms, segment.start_ms + 1)  # A cue must last.
    return " --> ".join(f"{position(ms)}{decimal_mark}{ms % 1000:03}" for ms in times_ms)


def one_line(text: str) -> str:
    """A line break could forge a line or a cue, and a control character could drive a terminal."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def markdown_text(text: str) -> str:
    # An underscore between two letters or digits, as in SPEAKER_00, means nothing to Markdown.
    return re.sub(r"[\\`*\[\]<>&#~|$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def subrip_text(text: str) -> str:
    """SubRip has no escapes, so an invisible character breaks up whatever a player would obey.

    That is not enough for braces, whose contents players hide: they become their wide forms.
    """
    text = re.sub(r"[<\\]|--(?=>)|&(?=#?\w+;)", rf"\g<0>{WORD_JOINER}", text)
    return text.translate(str.maketrans("{}", "\uff5b\uff5d"))

"""A meeting as a file. In every format, what people typed or said stays text."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterator
from datetime import UTC, timedelta, tzinfo
from enum import StrEnum
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:  # `lastword --help` needs ExportFormat, and should not wait for pydantic.
    from lastword.gateway.models import Export, Gap, Item, Segment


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


def render(export: Export, format: ExportFormat, zone: tzinfo = UTC) -> bytes:
    """`zone` is for the clock times."""
    runs = [
        run.model_copy(update={"started_at": run.started_at and run.started_at.astimezone(zone)})
        for run in export.runs
    ]
    return FORMATS[format][1](export.model_copy(update={"runs": runs})).encode()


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
    lines = timeline(export, lambda segment: spoken(export, segment), unheard)
    return blocks(
        one_line(export.title),
        "\n".join(notes(export)),
        *("\n".join([head, *(f"- {item}" for item in items)]) for head, items in minutes(export)),
        "Transcript" if export.minutes else "",
        "\n".join(f"[{start}] {text}" for start, text in lines),
    )


def as_md(export: Export) -> str:
    def paragraph(segment: Segment) -> str:
        speaker = markdown_text(name(export, segment))
        return f"{speaker and f'**{speaker}:** '}{markdown_text(segment.text)}"

    def bullet(item: str) -> str:
        # At the start of a line or a list item, Markdown has a second set of rules.
        return "- " + re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", markdown_text(item))

    paragraphs = timeline(export, paragraph, lambda gap: f"*{unheard(gap)}*")
    return blocks(
        f"# {markdown_text(export.title)}",
        *(f"> {markdown_text(note)}" for note in notes(export)),
        *("\n".join([f"## {head}\n", *map(bullet, items)]) for head, items in minutes(export)),
        "## Transcript" if export.minutes else "",
        *(f"`{start}` {text}" for start, text in paragraphs),
    )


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
    return [(moment(export, start_ms), text) for start_ms, text in entries]


def cues(export: Export) -> Iterator[Segment]:
    segments = sorted(export.segments, key=lambda segment: segment.start_ms)
    return (segment for segment in segments if one_line(segment.text))


def minutes(export: Export) -> list[tuple[str, list[str]]]:
    """Each section's heading and items. Evidence is given as the positions of its lines."""
    if export.minutes is None:
        return []
    starts_ms = {segment.id: segment.start_ms for segment in export.segments}

    def text(item: Item) -> str:
        evidence = ", ".join(
            position(starts_ms[each]) for each in item.evidence if each in starts_ms
        )
        facts = {"owner": item.owner, "due": item.due, "evidence": evidence}
        return one_line(f"{item.text} ({'; '.join(f'{k}: {v}' for k, v in facts.items() if v)})")

    label = " (extracts)" if export.minutes.source == "extracts" else ""
    sections = {
        "Summary": export.minutes.summary,
        "Decisions": export.minutes.decisions,
        "Action items": export.minutes.actions,
    }
    return [(head + label, list(map(text, items))) for head, items in sections.items() if items]


def notes(export: Export) -> list[str]:
    messages = [] if export.transcript_complete else [INCOMPLETE]
    messages += [notice.message for notice in export.notices]
    started = [run.started_at for run in export.runs if run.started_at]
    recorded = [f"Recorded {started[0]:%Y-%m-%d %H:%M %Z}"] if started else []
    return recorded + [f"Note: {one_line(message)}" for message in messages]


def name(export: Export, segment: Segment) -> str:
    named = (speaker.name for speaker in export.speakers if speaker.id == segment.speaker)
    return one_line(next(named, None) or segment.speaker or "")


def spoken(export: Export, segment: Segment) -> str:
    speaker = name(export, segment)
    return f"{speaker and f'{speaker}: '}{one_line(segment.text)}"


def moment(export: Export, position_ms: int) -> str:
    """The position, and the clock time if the audio was recorded live."""
    run = next((run for run in reversed(export.runs) if run.offset_ms <= position_ms), None)
    if run is None or run.started_at is None:
        return position(position_ms)
    into_run = timedelta(milliseconds=position_ms - run.offset_ms)
    clock = (run.started_at.astimezone(UTC) + into_run).astimezone(run.started_at.tzinfo)
    return f"{position(position_ms)} at {clock:%H:%M}"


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

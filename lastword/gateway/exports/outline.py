"""What every format says about a meeting, as plain lines."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, timedelta
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from lastword.gateway.models import Export, Gap, Item, Segment

Entry = TypeVar("Entry")

GAP_CAUSES = {
    "audio_missing": "the audio never arrived",
    "not_transcribed": "the audio could not be transcribed",
}
INCOMPLETE = "This transcript is not complete yet."

# Control characters, those that reverse the text after them, and those that XML cannot hold.
UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def timeline(
    export: Export, segment_text: Callable[[Segment], Entry], gap_text: Callable[[Gap], Entry]
) -> list[tuple[str, Entry]]:
    """The start and the text of every segment, with the gaps in their places."""
    entries = [(segment.start_ms, segment_text(segment)) for segment in export.segments]
    entries += [(gap.start_ms, gap_text(gap)) for gap in export.gaps]
    entries.sort(key=lambda entry: entry[0])
    return [(moment(export, start_ms), text) for start_ms, text in entries]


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


def position(position_ms: int) -> str:
    minutes, seconds = divmod(position_ms // 1000, 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def one_line(text: str) -> str:
    """A line break could forge a line or a cue, and a control character could drive a terminal."""
    return " ".join(UNSAFE.sub(" ", text).split())

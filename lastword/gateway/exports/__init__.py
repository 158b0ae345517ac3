"""A meeting as a file. In every format, what people typed or said stays text."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, tzinfo
from enum import StrEnum
from typing import TYPE_CHECKING
from urllib.parse import quote

from lastword.gateway.exports.outline import one_line
from lastword.gateway.exports.subtitles import as_srt, as_vtt
from lastword.gateway.exports.text import as_json, as_md, as_txt

if TYPE_CHECKING:  # `lastword --help` needs ExportFormat, and should not wait for pydantic.
    from lastword.gateway.models import Export

__all__ = ["ExportFormat", "content_disposition", "media_type", "one_line", "render"]

FILE_NAME_CHARS = 60  # At 4 bytes each, still within the usual limit of 255 bytes.


class ExportFormat(StrEnum):
    JSON = "json"
    TXT = "txt"
    MD = "md"
    SRT = "srt"
    VTT = "vtt"
    DOCX = "docx"


def _as_docx(export: Export) -> bytes:
    from lastword.gateway.exports.word import as_docx  # Nor for python-docx.

    return as_docx(export)


FORMATS: dict[ExportFormat, tuple[str, Callable[[Export], str | bytes]]] = {
    ExportFormat.JSON: ("application/json", as_json),
    ExportFormat.TXT: ("text/plain; charset=utf-8", as_txt),
    ExportFormat.MD: ("text/markdown; charset=utf-8", as_md),
    ExportFormat.SRT: ("application/x-subrip; charset=utf-8", as_srt),
    ExportFormat.VTT: ("text/vtt; charset=utf-8", as_vtt),
    ExportFormat.DOCX: (
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        _as_docx,
    ),
}


def render(export: Export, format: ExportFormat, zone: tzinfo = UTC) -> bytes:
    """`zone` is for the clock times."""
    runs = [
        run.model_copy(update={"started_at": run.started_at and run.started_at.astimezone(zone)})
        for run in export.runs
    ]
    content = FORMATS[format][1](export.model_copy(update={"runs": runs}))
    return content.encode() if isinstance(content, str) else content


def media_type(format: ExportFormat) -> str:
    return FORMATS[format][0]


def content_disposition(export: Export, format: ExportFormat) -> str:
    """Names the file after the title, with an ASCII name for clients that lack RFC 6266."""
    import regex  # Unlike re, it counts the vowel signs of Hindi or Thai as part of a word.

    def file_name(flags: int) -> str:
        words = " ".join(regex.findall(r"\w[\w-]*", export.title, flags))
        return f"{words[:FILE_NAME_CHARS].strip() or 'meeting'}.{format}"

    plain, full = file_name(regex.ASCII), file_name(regex.UNICODE)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(full)}"

"""Find and replace across a transcript."""

import unicodedata

import regex
from fastapi import APIRouter, HTTPException

from lastword.gateway.access import Backend, MeetingId, editing
from lastword.gateway.models import Replaced
from lastword.gateway.requests import MAX_TEXT_CHARS, Replacement
from lastword.schemas.vocabulary import ChangeKind
from lastword.storage import review, segments
from lastword.storage.matching import SPACED_LETTER

router = APIRouter(prefix="/api/meetings/{meeting_id}", tags=["speakers"])


@router.post("/replace")
def replace_text(meeting_id: MeetingId, asked: Replacement, services: Backend) -> Replaced:
    """Each line that changes is edited as if by hand. It keeps its id, so evidence still holds."""
    pattern, count, edits = _pattern(asked), 0, []
    with editing(services, meeting_id) as (db, meeting):
        for line in segments.of(db, meeting_id):
            parts = pattern.split(_composed(line.text))
            text = _composed(asked.replacement).join(parts).strip()
            if len(parts) == 1 or text == line.text:
                continue
            if len(text) > MAX_TEXT_CHARS:
                raise HTTPException(422, f"A line would be over {MAX_TEXT_CHARS:,} characters.")
            count += len(parts) - 1
            edits.append((line, text))
        if not asked.dry_run:
            for line, text in edits:
                segments.set_text(db, meeting_id, line, text)
            changes = [(line.id, line.text, text) for line, text in edits]
            review.note_all(db, meeting, ChangeKind.SEGMENT_TEXT, changes)
    return Replaced(count=count, segment_ids=[line.id for line, _ in edits])


def _pattern(asked: Replacement) -> regex.Pattern[str]:
    literal = regex.escape(_composed(asked.find))
    if asked.whole_words:  # Korean has no such edges, since particles attach.
        edge = f"(?!(?<={SPACED_LETTER}){SPACED_LETTER})"
        literal = f"{edge}{literal}{edge}"
    flags = regex.V1 if asked.match_case else regex.V1 | regex.IGNORECASE
    return regex.compile(literal, flags, cache_pattern=False)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)

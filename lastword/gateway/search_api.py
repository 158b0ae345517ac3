"""Search the transcripts."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from lastword.gateway.access import Backend, User
from lastword.gateway.models import Hit, Hits, TitleHit
from lastword.gateway.names import Names
from lastword.gateway.timeline import Timeline
from lastword.storage import matching, meetings, runs, search, speakers, transcripts
from lastword.storage.database import Connection

router = APIRouter(prefix="/api/search", tags=["search"])


@router.get("")
def search_lines(
    user: User,
    services: Backend,
    q: Annotated[str, Query(max_length=200, description="Words. No character is an operator.")],
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    offset: Annotated[int, Query(ge=0, le=10_000)] = 0,
) -> Hits:
    """The lines and titles that have all the words, in the caller's meetings, newest first."""
    with services.database.snapshot() as db:
        its = search.Search(db, user, matching.Query(q))
        try:
            found = its.lines(limit + 1, offset)
        except search.TooBroad as refusal:
            raise HTTPException(422, str(refusal)) from None
        titles = [] if offset else [_title_hit(db, *each) for each in its.titles(limit)]
        return Hits(hits=list(_hits(db, found[:limit])), titles=titles, more=len(found) > limit)


def _title_hit(db: Connection, meeting_id: str, matches: list[matching.Span]) -> TitleHit:
    meeting = meetings.get(db, meeting_id)
    return TitleHit(
        meeting_id=meeting_id,
        title=meeting.title,
        created_at=meeting.created_at,
        matches=matches,
        path=f"/meetings/{meeting_id}",
    )


def _hits(db: Connection, found: list[search.Found]) -> Iterator[Hit]:
    for meeting_id, its_own in groupby(found, lambda each: each.meeting_id):
        meeting, names = meetings.get(db, meeting_id), Names(speakers.of(db, meeting_id))
        complete = bool(meeting.status and meeting.status.transcript_complete)
        windows = transcripts.windows(db, meeting_id)
        timeline = Timeline(runs.of(db, meeting_id), windows, complete=complete)
        for each in its_own:
            line = timeline.segment(each.line)
            yield Hit(
                meeting_id=meeting_id,
                title=meeting.title,
                created_at=meeting.created_at,
                segment_id=line.id,
                start_ms=line.start_ms,
                speaker_name=line.speaker and names.of(line.speaker),
                language=line.language,
                text=line.text,
                matches=each.matches,
                path=f"/meetings/{meeting_id}#line-{line.id}",
            )

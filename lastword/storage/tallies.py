"""The numbers behind the metrics. Each meeting counts once, however often it is replayed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from lastword.schemas.commands import MeetingStatus
from lastword.schemas.vocabulary import GapCause
from lastword.storage.database import Connection
from lastword.storage.sweeps import Stray

_DUE_AT = "greatest(ended_at, to_timestamp((status->>'audio_kept_until_ms')::bigint / 1000.0))"


@dataclass(frozen=True)
class Totals:
    retries: int
    reclaims: int
    meetings_with_gaps: int
    audio_missing_ms: int
    not_transcribed_ms: int
    outbox: int
    swept: int
    sweep_age_s: float


def note(db: Connection, status: MeetingStatus) -> None:
    def between_ms(from_ms: int | None, to_ms: int | None) -> int | None:
        return to_ms - from_ms if from_ms and to_ms else None

    times_ms = (
        between_ms(status.ended_at_ms, status.transcribed_at_ms),
        between_ms(status.audio_kept_until_ms or status.ended_at_ms, status.audio_deleted_at_ms),
    )
    if not (status.retries or status.reclaims or status.transcribed_at_ms):
        return
    db.execute(
        """INSERT INTO tallies AS old
           SELECT id, EXISTS (SELECT FROM runs WHERE meeting_id = id AND upload_key IS NOT NULL),
                  %s, %s, %s, %s
           FROM meetings WHERE id = %s
           ON CONFLICT (meeting_id) DO UPDATE
           SET is_upload = excluded.is_upload,
               retries = greatest(old.retries, excluded.retries),
               reclaims = greatest(old.reclaims, excluded.reclaims),
               transcript_ms = coalesce(old.transcript_ms, excluded.transcript_ms),
               deletion_ms = coalesce(old.deletion_ms, excluded.deletion_ms)""",
        [status.retries, status.reclaims, *times_ms, status.meeting_id],
    )


def gaps_to_measure(db: Connection, limit: int) -> list[str]:
    """Meetings whose audio is gone, so that their gaps are final."""
    rows = db.execute(
        """SELECT meeting_id FROM tallies WHERE deletion_ms IS NOT NULL AND audio_missing_ms IS NULL
           LIMIT %s FOR UPDATE SKIP LOCKED""",
        [limit],
    )
    return [meeting_id for (meeting_id,) in rows]


def note_gaps(db: Connection, meeting_id: str, gaps_ms: Mapping[GapCause, int]) -> None:
    db.execute(
        "UPDATE tallies SET audio_missing_ms = %s, not_transcribed_ms = %s WHERE meeting_id = %s",
        [gaps_ms[GapCause.AUDIO_MISSING], gaps_ms[GapCause.NOT_TRANSCRIBED], meeting_id],
    )


def totals(db: Connection) -> Totals:
    (row,) = db.execute(
        """SELECT sum(retries), sum(reclaims),
                  count(*) FILTER (WHERE audio_missing_ms + not_transcribed_ms > 0),
                  sum(audio_missing_ms)::bigint, sum(not_transcribed_ms)::bigint,
                  (SELECT count(*) FROM outbox), (SELECT deleted FROM sweep),
                  (SELECT extract(epoch FROM now() - finished_at)::float FROM sweep)
           FROM tallies"""
    )
    return Totals(*(value or 0 for value in row))


def times_from_end(
    db: Connection, column: Literal["transcript_ms", "deletion_ms"], bounds_s: Sequence[int]
) -> list[tuple[bool, int, int, int]]:
    """Whether it was an upload, the index of the first bound that holds it, a count and a sum."""
    return db.execute(
        f"""SELECT is_upload, width_bucket({column} - 1, %s::bigint[]), count(*),
                   sum({column})::bigint
            FROM tallies WHERE {column} IS NOT NULL GROUP BY 1, 2""",
        [[bound_s * 1000 for bound_s in bounds_s]],
    ).fetchall()


def meetings_by(db: Connection, field: Literal["state", "waiting_for"]) -> dict[Any, int]:
    query = f"SELECT status->>'{field}', count(*) FROM meetings GROUP BY 1"
    return dict(db.execute(query).fetchall())


def strays(db: Connection) -> dict[str, int]:
    return dict(db.execute("SELECT kind, count(*) FROM strays GROUP BY 1").fetchall())


def oldest_audio_s(db: Connection, idle_meeting_s: float) -> float:
    """How long after its End any audio has been held, by PostgreSQL's word and not the table's.

    A meeting that the table has forgotten is never ended for being idle. It counts from when it
    should have been. Audio that is kept on purpose counts from when that ends.
    """
    ((age_s,),) = db.execute(
        f"""SELECT extract(epoch FROM now() - min(since))::float FROM (
               SELECT coalesce({_DUE_AT}, (
                          SELECT max(started_at + duration_ms * interval '1 ms')
                          FROM runs WHERE meeting_id = id) + %s * interval '1 s')
               FROM meetings WHERE NOT released
               UNION ALL
               SELECT coalesce({_DUE_AT}, found_at)
               FROM strays LEFT JOIN meetings ON id = meeting_id WHERE kind = %s) held (since)""",
        [idle_meeting_s, Stray.UNDELETABLE.value],
    )
    return max(0.0, float(age_s or 0))

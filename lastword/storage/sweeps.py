"""What PostgreSQL can say of the audio that a sweep finds, and what the last sweep had to leave."""

from collections.abc import Collection, Mapping
from enum import StrEnum

from lastword.storage.database import Connection


class Stray(StrEnum):
    """Why audio that no live meeting owns is still there."""

    UNKNOWN = "unknown"
    UNDELETABLE = "undeletable"


def finished(db: Connection, meeting_ids: Collection[str]) -> dict[str, bool]:
    """Whether each one's audio may go. A meeting that PostgreSQL does not know is left out.

    Kept audio goes a minute past its limit, so that holds even if the stream processor is away.
    """
    rows = db.execute(
        """SELECT id, bool_and(may_go) FROM (
               SELECT id, released OR (trimmed AND coalesce(
                          (status->>'audio_kept_until_ms')::bigint / 1000
                              < extract(epoch FROM now()) - 60, false)) AS may_go
               FROM meetings WHERE id = ANY(%(ids)s)
               UNION ALL SELECT id, true FROM erased_meetings WHERE id = ANY(%(ids)s)) known
           GROUP BY id""",
        {"ids": list(meeting_ids)},
    )
    return dict(rows.fetchall())


def record(db: Connection, deleted: int, strays: Mapping[str, Stray]) -> list[str]:
    """Returns the strays that no earlier sweep had found."""
    # First, since its lock makes sweeps that end together take turns.
    db.execute("UPDATE sweep SET finished_at = now(), deleted = deleted + %s", [deleted])
    found = "unnest(%s::text[], %s::text[])"
    columns = [list(strays), [kind.value for kind in strays.values()]]
    db.execute(
        f"DELETE FROM strays WHERE (meeting_id, kind) NOT IN (SELECT * FROM {found})", columns
    )
    rows = db.execute(
        f"INSERT INTO strays SELECT * FROM {found} ON CONFLICT DO NOTHING RETURNING meeting_id",
        columns,
    )
    return [meeting_id for (meeting_id,) in rows]

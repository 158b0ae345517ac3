"""Which worker streams which meeting to an outside caption source.

Like a turn, each write is one statement on a `live.session`, and so keeps no lock.
"""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from pydantic import TypeAdapter

from lastword.storage.database import Connection
from lastword.storage.live import Place
from lastword.storage.rows import fetch

HOLD_FOR = timedelta(seconds=15)  # Longer than connecting may take.


@dataclass(frozen=True)
class Hold(Place):
    holder: UUID
    language: str | None
    open_ms: int
    """Everything before this has its lines, or its window."""
    interrupted: bool
    """An earlier stream left some of its audio unconfirmed."""


@dataclass(frozen=True)
class Feed(Place):
    stored_ms: int
    """Where the run's last stored window ends."""
    complete: bool
    """The run is closed, and no chunk is known to be on its way."""
    watched: bool


_HOLDS = TypeAdapter(list[Hold])
_FEEDS = TypeAdapter(list[Feed])
_WATCHED = "s.meeting_id IN (SELECT meeting_id FROM watchers WHERE expires_at > now())"
_STORED_MS = """coalesce((SELECT end_ms FROM windows WHERE meeting_id = r.meeting_id AND run = r.run
                          ORDER BY window_no DESC LIMIT 1), 0)"""


def take(db: Connection) -> Hold | None:
    """A watched meeting that nobody holds, at the first run since its last stream to need one."""
    query = f"""
        WITH due AS (
            SELECT s.meeting_id, m.language, next.*,
                   s.run = next.run AND s.heard_ms > next.open_ms AS interrupted
            FROM caption_streams s
            JOIN meetings m ON m.id = s.meeting_id
            JOIN LATERAL (
                SELECT r.run, r.duration_ms AS end_ms, done_ms AS open_ms
                FROM runs r, greatest({_STORED_MS},
                                      CASE s.run WHEN r.run THEN s.open_ms END) AS done_ms
                WHERE r.meeting_id = m.id AND r.upload_key IS NULL AND r.duration_ms > done_ms
                  AND r.run >= coalesce(nullif(s.run, -1),
                                        (SELECT max(run) FROM runs WHERE meeting_id = m.id))
                ORDER BY r.run LIMIT 1) next ON true
            WHERE s.held_until < now() AND {_WATCHED}
              -- Unchanged since this statement began, or what it read of the others is stale.
              AND s.turn = (SELECT turn FROM caption_streams WHERE meeting_id = m.id)
            ORDER BY s.held_until LIMIT 1 FOR NO KEY UPDATE OF s SKIP LOCKED)
        UPDATE caption_streams s
        SET holder = gen_random_uuid(), held_until = now() + %s, turn = turn + 1,
            run = due.run, open_ms = due.open_ms, heard_ms = due.end_ms
        FROM due WHERE s.meeting_id = due.meeting_id
        RETURNING due.*, s.turn, s.holder"""
    return next(iter(fetch(db, _HOLDS, query, [HOLD_FOR])), None)


def renew(db: Connection, hold: Hold) -> Feed | None:
    """None once another worker has the meeting, or its audio is let go."""
    query = f"""
        UPDATE caption_streams s SET held_until = now() + %s FROM runs r
        WHERE s.meeting_id = %s AND s.holder = %s AND r.meeting_id = s.meeting_id AND r.run = s.run
        RETURNING s.meeting_id, s.turn, s.run, r.duration_ms AS end_ms, {_STORED_MS} AS stored_ms,
                  NOT r.open AND r.highest_seq >= coalesce(r.last_seq, -1) AS complete,
                  {_WATCHED} AS watched"""
    return next(iter(fetch(db, _FEEDS, query, [HOLD_FOR, hold.meeting_id, hold.holder])), None)


def let_go(db: Connection, hold: Hold, pause_s: float) -> None:
    """Nobody takes the meeting up again until the pause is over."""
    db.execute(
        """UPDATE caption_streams SET holder = NULL, held_until = now() + %s
           WHERE meeting_id = %s AND holder = %s""",
        [timedelta(seconds=pause_s), hold.meeting_id, hold.holder],
    )

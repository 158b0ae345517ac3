"""The webhooks that their receiver has accepted."""

from lastword.storage.database import Connection


def was_delivered(db: Connection, meeting_id: str, job: str) -> bool:
    query = "SELECT FROM delivered_webhooks WHERE meeting_id = %s AND job = %s"
    return bool(db.execute(query, [meeting_id, job]).rowcount)


def note_delivered(db: Connection, meeting_id: str, job: str) -> None:
    db.execute(
        """INSERT INTO delivered_webhooks SELECT id, %s FROM meetings WHERE id = %s FOR KEY SHARE
           ON CONFLICT DO NOTHING""",
        [job, meeting_id],
    )

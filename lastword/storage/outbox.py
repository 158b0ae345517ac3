"""Whatever PostgreSQL accepts reaches Kafka, in the order in which it was accepted."""

from dataclasses import replace

from lastword.schemas.codec import decode, encode
from lastword.schemas.events import Event, now_ms
from lastword.storage.database import Connection
from lastword.storage.services import Services


def add(db: Connection, event: Event) -> None:
    db.execute(
        "INSERT INTO outbox (meeting_id, event) VALUES (%s, %s)", [event.meeting_id, encode(event)]
    )


def is_waiting(db: Connection, meeting_id: str) -> bool:
    return bool(db.execute("SELECT FROM outbox WHERE meeting_id = %s", [meeting_id]).rowcount)


def flush(services: Services, meeting_id: str) -> None:
    with services.database.transaction() as db:
        db.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [meeting_id])
        rows = db.execute(
            "DELETE FROM outbox WHERE meeting_id = %s RETURNING id, event", [meeting_id]
        )
        for _, event in sorted(rows):
            # Stamped anew, or an End that sat out an outage would arrive with its waits used up.
            services.bus.publish(replace(decode(event, Event), at_ms=now_ms()))


def flush_all(services: Services) -> None:
    with services.database.transaction() as db:
        waiting = db.execute("SELECT DISTINCT meeting_id FROM outbox").fetchall()
    for (meeting_id,) in waiting:
        flush(services, meeting_id)

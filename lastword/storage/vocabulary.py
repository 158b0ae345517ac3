"""Names and jargon that steer the recogniser. A `meeting_id` of None means the installation."""

from lastword.storage.database import Connection


def terms_for(db: Connection, meeting_id: str) -> list[str]:
    """The meeting's terms, then the installation's. Of two spellings, the meeting's counts."""
    own = get(db, meeting_id)
    taken = {term.casefold() for term in own}
    return own + [term for term in get(db, None) if term.casefold() not in taken]


def get(db: Connection, meeting_id: str | None) -> list[str]:
    if meeting_id is None:
        rows = db.execute("SELECT terms FROM vocabularies WHERE meeting_id IS NULL")
    else:
        rows = db.execute("SELECT terms FROM vocabularies WHERE meeting_id = %s", [meeting_id])
    return [term for (terms,) in rows for term in terms]


def save(db: Connection, meeting_id: str | None, terms: list[str]) -> None:
    if meeting_id is None:
        db.execute("UPDATE vocabularies SET terms = %s WHERE meeting_id IS NULL", [terms])
    else:
        db.execute(
            """INSERT INTO vocabularies VALUES (%s, %s)
               ON CONFLICT (meeting_id) DO UPDATE SET terms = excluded.terms""",
            [meeting_id, terms],
        )

"""Names and jargon that steer the recogniser. A `meeting_id` of None means the installation."""

import re
import unicodedata

from lastword.storage.database import Connection

MAX_TERMS = 5000
MAX_TERM_CHARS = 100

_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]+")


def tidy(terms: list[str]) -> list[str]:
    """Each term once and on one line, in the order given. Raises ValueError past a limit."""
    kept: dict[str, str] = {}
    for term in terms:
        term = unicodedata.normalize("NFC", _BLANKS.sub(" ", term).strip())
        if len(term) > MAX_TERM_CHARS:
            raise ValueError(f'The term "{term[:30]}…" is over {MAX_TERM_CHARS} characters long.')
        if term:
            kept.setdefault(term.casefold(), term)
        if len(kept) > MAX_TERMS:
            raise ValueError(f"A vocabulary can hold at most {MAX_TERMS:,} terms.")
    return list(kept.values())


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

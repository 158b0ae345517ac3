"""The people who may sign in: the administrator, those invited, and those from a provider."""

from dataclasses import dataclass
from uuid import uuid4

from pydantic import TypeAdapter

from lastword.storage.database import Connection
from lastword.storage.errors import Conflict, NotFound
from lastword.storage.rows import fetch

ADMINISTRATOR = "local"


@dataclass(frozen=True)
class PersonRow:
    id: str
    name: str
    email: str | None
    issuer: str | None
    removed: bool


_ROWS = TypeAdapter(list[PersonRow])


def everyone(db: Connection) -> list[PersonRow]:
    return fetch(db, _ROWS, "SELECT * FROM people ORDER BY lower(name), id", [])


def get(db: Connection, person: str) -> PersonRow:
    return _one(db, "SELECT * FROM people WHERE id = %s", person)


def lock(db: Connection, person: str) -> PersonRow:
    """The person, whom nobody else can remove or restore until the transaction ends."""
    return _one(db, "SELECT * FROM people WHERE id = %s FOR NO KEY UPDATE", person)


def require_present(db: Connection, person: str) -> PersonRow:
    """Lock the person, for giving them something that a removal must not miss."""
    if (row := lock(db, person)).removed:
        raise Conflict("This person has been removed.")
    return row


def invite(db: Connection, name: str) -> PersonRow:
    return _one(db, "INSERT INTO people (id, name) VALUES (%s, %s) RETURNING *", str(uuid4()), name)


def from_provider(
    db: Connection, issuer: str, subject: str, name: str, email: str | None
) -> PersonRow:
    """Only the issuer and the subject say who it is: an e-mail address can change hands."""
    query = """INSERT INTO people (id, issuer, subject, name, email) VALUES (%s, %s, %s, %s, %s)
               ON CONFLICT (issuer, subject) DO UPDATE
               SET name = excluded.name, email = excluded.email RETURNING *"""
    return _one(db, query, str(uuid4()), issuer, subject, name, email)


def rename(db: Connection, person: str, name: str) -> PersonRow:
    return _one(db, "UPDATE people SET name = %s WHERE id = %s RETURNING *", name, person)


def remove(db: Connection, person: str) -> None:
    """Their own meetings stay, and so does whatever they shared of them."""
    _one(db, "UPDATE people SET removed = true WHERE id = %s RETURNING *", person)
    db.execute("DELETE FROM credentials WHERE person = %s", [person])
    db.execute("DELETE FROM participants WHERE person = %s", [person])


def restore(db: Connection, person: str) -> PersonRow:
    return _one(db, "UPDATE people SET removed = false WHERE id = %s RETURNING *", person)


def _one(db: Connection, query: str, *values: object) -> PersonRow:
    for person in fetch(db, _ROWS, query, values):
        return person
    raise NotFound("There is no such person.")

from collections.abc import Mapping, Sequence
from typing import TypeVar

from psycopg.rows import dict_row
from pydantic import TypeAdapter

from lastword.storage.database import Connection

Row = TypeVar("Row")


def fetch(
    db: Connection,
    rows: TypeAdapter[list[Row]],
    query: str,
    parameters: Sequence[object] | Mapping[str, object],
) -> list[Row]:
    """A query's rows as typed values, JSON columns included."""
    return rows.validate_python(db.cursor(row_factory=dict_row).execute(query, parameters))

"""Connections to PostgreSQL, and its migrations."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg import errors
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool

from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable

MIGRATIONS = Path(__file__).with_name("migrations")

# Getting a tested connection fails within the sum of these two.
POOL_TIMEOUT_S = 3
CHECK_TIMEOUT_S = 2
QUERY_TIMEOUT_S = 60
TRUSTED_S = 0.25  # A connection that answered this recently is not tested again.


class QueryError(Exception):
    """Stands in for psycopg's errors, whose messages can quote a row and so reach a log."""


class Connection(psycopg.Connection[Any]):
    """Gives up on a server that has frozen, which no TCP or server-side timeout would notice."""

    patience_s: float | None = QUERY_TIMEOUT_S
    answered_at = -math.inf

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            answer = super().wait(gen, interval, self.patience_s if timeout is None else timeout)
        except psycopg.Error:
            if self.pgconn.transaction_status != TransactionStatus.ACTIVE:
                raise
            self.pgconn.finish()
            raise psycopg.OperationalError("PostgreSQL does not answer") from None
        self.answered_at = time.monotonic()
        return answer


class Database:
    def __init__(self, url: str, connections: int) -> None:
        self._pool = ConnectionPool(
            url,
            connection_class=Connection,
            kwargs={"autocommit": True, "connect_timeout": POOL_TIMEOUT_S},
            min_size=1,
            max_size=connections,
            timeout=POOL_TIMEOUT_S,
            check=self._check,
            # Left to itself the pool backs off for minutes, and outlasts the outage.
            reconnect_timeout=POOL_TIMEOUT_S,
            open=True,
        )

    @contextmanager
    def statements(self) -> Iterator[Connection]:
        """Each statement commits by itself, which saves a lone one two round trips."""
        try:
            with self._pool.connection() as connection:
                yield connection
        except errors.DiskFull:
            raise Unavailable(Service.DISK_SPACE, "PostgreSQL's disk is full.") from None
        except (psycopg.OperationalError, errors.ReadOnlySqlTransaction):  # The latter: a failover.
            raise Unavailable(Service.DATABASE, "PostgreSQL cannot be reached.") from None
        except psycopg.Error as error:
            raise QueryError(type(error).__name__).with_traceback(error.__traceback__) from None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.statements() as db, db.transaction():
            yield db

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Several reads that all see the same moment."""
        with self.transaction() as db:
            db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield db

    def check(self) -> None:
        with self.statements() as db:
            _ping(db)

    def migrate(self) -> None:
        """Apply the numbered files that have not been applied, all or none."""
        with self.transaction() as db:
            db.patience_s = None
            db.execute("SELECT pg_advisory_xact_lock(hashtext('lastword migrations'))")
            db.execute("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)")
            applied = {name for (name,) in db.execute("SELECT name FROM migrations")}
            known = {path.stem: path for path in MIGRATIONS.glob("*.sql")}
            if applied - known.keys():
                raise Unavailable(
                    Service.DATABASE, "A newer Lastword wrote this database: upgrade."
                )
            for name in sorted(known.keys() - applied):
                db.execute(known[name].read_bytes())
                db.execute("INSERT INTO migrations VALUES (%s)", [name])

    def close(self) -> None:
        self._pool.close(timeout=1)

    def _check(self, connection: Connection) -> None:
        connection.patience_s = QUERY_TIMEOUT_S
        try:
            if time.monotonic() - connection.answered_at > TRUSTED_S:
                _ping(connection)
        except psycopg.Error:
            self._pool.drain()  # The others are dead too, and the pool would sleep between them.
            raise


def _ping(connection: Connection) -> None:
    connection.patience_s = CHECK_TIMEOUT_S
    connection.execute("")
    connection.patience_s = QUERY_TIMEOUT_S

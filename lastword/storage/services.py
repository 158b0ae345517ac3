from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from lastword.schemas.settings import Settings
from lastword.schemas.vocabulary import Service
from lastword.storage.database import Database
from lastword.storage.errors import Unavailable
from lastword.storage.kafka import Bus
from lastword.storage.objects import ObjectStore, open_store


@dataclass(frozen=True)
class Services:
    """All that a gateway or a processor talks to."""

    settings: Settings
    database: Database
    bus: Bus
    store: ObjectStore

    def problems(self) -> list[str]:
        found = []
        for check in (self.database.check, self.bus.check, self.store.check):
            try:
                check()
            except Unavailable as error:
                found.append(str(error))
        return found


@contextmanager
def connect(settings: Settings, connections: int = 4) -> Iterator[Services]:
    """Nothing has to be up yet: each client connects, and reconnects, when it can."""
    if settings.database_url is None:
        raise Unavailable(Service.DATABASE, "LASTWORD_DATABASE_URL is not set.")
    database = Database(settings.database_url.get_secret_value(), connections)
    with closing(database), closing(Bus(settings)) as bus:
        yield Services(settings, database, bus, open_store(settings))

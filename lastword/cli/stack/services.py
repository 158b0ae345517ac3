"""Says which setting to look at when Kafka, PostgreSQL or the object store cannot be used."""

from collections.abc import Iterator
from contextlib import ExitStack, closing

from lastword.schemas.settings import Settings
from lastword.schemas.vocabulary import Service
from lastword.storage.database import Database
from lastword.storage.errors import Unavailable
from lastword.storage.kafka import Bus
from lastword.storage.objects import open_store

_FIXES = {
    Service.DATABASE: "Check LASTWORD_DATABASE_URL, or if it is unset, logs/postgres.log.",
    Service.KAFKA: "Check LASTWORD_KAFKA_SERVERS, or if it is unset, logs/kafka.log.",
    Service.OBJECT_STORE: "Check LASTWORD_S3_BUCKET, or if it is unset, LASTWORD_DATA_DIR.",
    Service.DISK_SPACE: "Make room.",
}


def with_fix(error: Unavailable) -> str:
    return f"{error} {_FIXES[error.service]}"


def unusable_services(settings: Settings) -> Iterator[str]:
    """Looks only at those that exist: `lastword up` is yet to make the others."""
    with ExitStack() as clients:
        checks = []
        if settings.database_url:
            database = Database(settings.database_url.get_secret_value(), connections=1)
            checks.append(clients.enter_context(closing(database)).check)
        if settings.kafka_servers:
            checks.append(clients.enter_context(closing(Bus(settings))).check)
        if settings.s3_bucket or settings.audio_dir.exists():
            checks.append(open_store(settings).check)
        for check in checks:
            try:
                check()
            except Unavailable as error:
                yield with_fix(error)

"""Finds Kafka and PostgreSQL, and starts them if it must."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from confluent_kafka import KafkaException
from pydantic import SecretStr

from lastword.cli.errors import Problem
from lastword.cli.replay.log import Log
from lastword.cli.stack import Stack
from lastword.cli.stack.folder import DataFolder
from lastword.cli.stack.progress import console
from lastword.cli.stack.services import with_fix
from lastword.schemas.settings import Settings
from lastword.storage.errors import Unavailable
from lastword.storage.services import connect


@contextmanager
def open_log() -> Iterator[Log]:
    with ExitStack() as cleanup:
        try:
            services = cleanup.enter_context(connect(_locate(Settings(), cleanup)))
            services.database.check()
            services.bus.check()
            yield cleanup.enter_context(closing(Log(services)))
        except Unavailable as error:
            raise Problem(with_fix(error)) from None
        except KafkaException as error:
            reason = error.args[0].name()
            raise Problem(f"Kafka cannot be read ({reason}). It is safe to try again.") from None


def _locate(settings: Settings, cleanup: ExitStack) -> Settings:
    """The servers in the settings, else those of the data folder, started if they must be."""
    if settings.kafka_servers and settings.database_url:
        return settings
    folder = DataFolder(settings.data_dir)
    if running := folder.announcement():
        theirs = {
            "kafka_servers": running.kafka_servers,
            "kafka_prefix": running.kafka_prefix,
            "database_url": SecretStr(running.database_url),
        }
        return settings.model_copy(update=theirs | settings.model_dump(exclude_defaults=True))
    if not folder.kafka.exists():
        raise Problem(
            f"Lastword has never run on {folder.root}. Set LASTWORD_DATA_DIR, or both "
            "LASTWORD_KAFKA_SERVERS and LASTWORD_DATABASE_URL."
        )
    console.print("Starting Kafka and PostgreSQL. Any work that follows waits for `lastword up`.")
    return cleanup.enter_context(Stack(settings.model_copy(update={"port": 0}), ())).settings

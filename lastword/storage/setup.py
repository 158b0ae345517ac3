"""What an installation needs before its processes start."""

from lastword.schemas.settings import Settings
from lastword.storage import segments
from lastword.storage.services import connect


def prepare(settings: Settings) -> None:
    """Apply migrations, create topics and make room for audio. Safe to repeat."""
    with connect(settings) as services:
        services.database.migrate()
        with services.database.statements() as db:
            segments.add_missing_keys(db)
        services.bus.create_topics()
        services.store.prepare()

"""`lastword setup`: what `lastword run` expects to have been done."""

import time
from typing import Annotated

import typer

from lastword.cli.errors import Problem

RETRY_S = 2


def setup(
    wait: Annotated[
        int, typer.Option(min=0, metavar="SECONDS", help="Keep trying while the servers start.")
    ] = 0,
    create_bucket: Annotated[
        bool, typer.Option("--create-bucket", help="Make LASTWORD_S3_BUCKET if it is missing.")
    ] = False,
) -> None:
    """Apply migrations, create topics and check the audio store. Safe to repeat."""
    from lastword.schemas.settings import Settings
    from lastword.storage.errors import Unavailable
    from lastword.storage.objects.s3 import S3Store
    from lastword.storage.setup import prepare

    settings = Settings()
    if not (settings.kafka_servers and settings.database_url):
        raise Problem("Set LASTWORD_KAFKA_SERVERS and LASTWORD_DATABASE_URL, or use `lastword up`.")
    deadline_s = time.monotonic() + wait
    while True:
        try:
            if create_bucket and settings.s3_bucket:
                S3Store(settings.s3_bucket, settings.s3_prefix, settings.s3_endpoint_url).create()
            prepare(settings)
        except Unavailable as error:
            if time.monotonic() >= deadline_s:
                raise
            typer.echo(f"Waiting: {error}", err=True)
            time.sleep(RETRY_S)
        else:
            return typer.echo("The database, the topics and the audio store are ready.")

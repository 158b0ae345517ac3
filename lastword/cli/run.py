"""`lastword run`: one role, in the foreground."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from lastword.cli.logs import log_to_stderr


class Role(StrEnum):
    GATEWAY = "gateway"
    STREAM = "stream"
    RECOGNISER = "recogniser"
    CAPTIONS = "captions"
    UPLOADS = "uploads"
    SPEAKERS = "speakers"
    MINUTES = "minutes"
    HOUSEKEEPING = "housekeeping"


def run(role: Annotated[Role, typer.Argument(help="The part of Lastword to run.")]) -> None:
    """Run one role against an existing Kafka and PostgreSQL, until SIGTERM."""
    from lastword.schemas.settings import Settings

    settings = Settings()
    # NumPy has only small sums to do, and its idle threads would spin on the models' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    log_to_stderr()
    match role:
        case Role.GATEWAY:
            from lastword.gateway.server import serve

            serve(settings)
        case Role.STREAM:
            from lastword.streams import app

            app.run(settings)
        case Role.CAPTIONS:
            from lastword.processors.captions import worker

            worker.run(settings)
        case _:
            from lastword.processors import workers

            workers.run(settings, role.value)

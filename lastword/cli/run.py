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


_HEALTH_HELP = "Answer GET /healthz on this port of LASTWORD_HOST, for a container's probe."


def run(
    role: Annotated[Role, typer.Argument(help="The part of Lastword to run.")],
    health_port: Annotated[int | None, typer.Option(min=1, max=65535, help=_HEALTH_HELP)] = None,
) -> None:
    """Run one role against an existing Kafka and PostgreSQL, until SIGTERM."""
    from pydantic import SecretStr

    from lastword.cli.watchdog import Watchdog
    from lastword.schemas.settings import Settings

    settings = Settings()
    # NumPy has only small sums to do, and its idle threads would spin on the models' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    log_to_stderr(role, [it.get_secret_value() for _, it in settings if isinstance(it, SecretStr)])
    watchdog = Watchdog(settings)
    watchdog.start()
    if health_port:
        watchdog.answer_probes(health_port)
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

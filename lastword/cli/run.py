"""`lastword run`: one role, in the foreground."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from lastword.cli.errors import Problem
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

    @property
    def arguments(self) -> list[str]:
        """What follows `lastword run`."""
        return [self.value] if self in (Role.GATEWAY, Role.STREAM) else ["worker", self.value]


_WORKERS = ", ".join(role for role in Role if role.arguments[0] == "worker")
_ROLE_HELP = f"gateway, stream, or worker followed by one of: {_WORKERS}."
_HEALTH_HELP = "Answer GET /healthz on this port of LASTWORD_HOST, for a container's probe."


def run(
    words: Annotated[list[str], typer.Argument(metavar="ROLE", help=_ROLE_HELP)],
    health_port: Annotated[int | None, typer.Option(min=1, max=65535, help=_HEALTH_HELP)] = None,
) -> None:
    """Run one role against an existing Kafka and PostgreSQL, until SIGTERM."""
    # A worker's name alone will do, as `up` and the logs give it.
    role = next((role for role in Role if words in (role.arguments, [role])), None)
    if role is None:
        raise Problem(f"The role must be {_ROLE_HELP}")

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

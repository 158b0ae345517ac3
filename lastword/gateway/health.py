"""Whether the installation can do its work."""

import logging
import threading
import time

from fastapi import APIRouter, HTTPException, Request

from lastword.gateway.notices import ABSENT
from lastword.gateway.stream_health import StreamHealth
from lastword.schemas.topics import Group
from lastword.storage import outbox
from lastword.storage.errors import Unavailable
from lastword.storage.services import Services

log = logging.getLogger(__name__)

NEEDED_TO_TRANSCRIBE = [group for group in ABSENT if group not in (Group.SPEAKERS, Group.MINUTES)]
ROUND_S = 3

router = APIRouter(tags=["health"])


class Watch:
    """The gateway's background round: relay the outbox, and see which processes are there."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self.absent: list[Group] = []
        self.stream = StreamHealth(services.settings)

    def run(self, stop: threading.Event) -> None:
        threading.Thread(target=self.stream.watch_offsets, args=[stop], daemon=True).start()
        missed: set[Group] = set()
        while not stop.wait(ROUND_S):
            try:
                outbox.flush_all(self._services)
            except Unavailable:
                pass
            except Exception:  # The next round may fare better, and nothing else would retry.
                log.exception("the outbox could not be relayed")
            members = self._services.bus.members()
            self.stream.see_members(members[Group.STREAM], time.monotonic())
            now_missed = [group for group in ABSENT if not members[group]]
            # Missed once is only a rebalance.
            self.absent = [group for group in now_missed if group in missed]
            missed = set(now_missed)


@router.get("/healthz")
async def alive() -> dict[str, bool]:
    """The gateway is up."""
    return {"alive": True}


@router.get("/readyz", responses={503: {"description": "Not ready; `detail` says why."}})
def ready(request: Request) -> dict[str, bool]:
    """A meeting can be recorded and transcribed."""
    services: Services = request.app.state.services
    problems = services.problems() or [
        ABSENT[group] for group in services.bus.unattended(NEEDED_TO_TRANSCRIBE)
    ]
    if stream_problem := request.app.state.watch.stream.problem:
        problems.append(stream_problem)
    if problems:
        raise HTTPException(503, " ".join(dict.fromkeys(problems)))
    return {"ready": True}

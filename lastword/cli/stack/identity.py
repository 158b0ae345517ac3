"""Names a process in a way that survives the reuse of its id."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil
from pydantic import BaseModel


class Identity(BaseModel):
    pid: int
    started: str

    @classmethod
    def of(cls, pid: int) -> Self:
        return cls(pid=pid, started=_started(psutil.Process(pid)))

    def process(self) -> psutil.Process | None:
        """The process, if it is still alive."""
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if _started(process) == self.started and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None


def _started(process: psutil.Process) -> str:
    if sys.platform == "linux":
        # Linux's start times move whenever the clock is set; their distance from the boot does not.
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{process.create_time() - psutil.boot_time():.2f} s into boot {boot}"
    return str(process.create_time())

"""Names a process in a way that survives the reuse of its id."""

from contextlib import suppress
from typing import Self

import psutil
from pydantic import BaseModel


class Identity(BaseModel):
    pid: int
    started_s: float

    @classmethod
    def of(cls, pid: int) -> Self:
        return cls(pid=pid, started_s=psutil.Process(pid).create_time())

    def process(self) -> psutil.Process | None:
        """The process, if it is still alive."""
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            # Linux derives start times from the boot time, which it rounds to a second.
            same = abs(process.create_time() - self.started_s) < 1.5
            if same and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

"""The CPU time and memory of `lastword replay rebuild`, as the log grows.

    python -m benchmarks.replay [MEETINGS...]

Each meeting is an hour of 5 s chunks whose windows are transcribed. No stream processor runs, so
every event is decided twice: for the log's row, and for the row that the table is going to have.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from lastword.cli.stack import Stack
from lastword.schemas import events
from lastword.schemas.settings import Settings
from lastword.storage import meetings, outbox
from lastword.storage.services import Services, connect

CHUNK_MS, WINDOW_MS, CHUNKS = 5_000, 60_000, 720


def an_hour(meeting_id: str) -> Iterator[events.Event]:
    for seq in range(CHUNKS):
        start_ms = seq * CHUNK_MS
        yield events.ChunkStored(
            meeting_id=meeting_id, run=0, seq=seq, start_ms=start_ms, end_ms=start_ms + CHUNK_MS
        )
        if seq and start_ms % WINDOW_MS == 0:
            window = start_ms // WINDOW_MS - 1
            yield events.WindowTranscribed(
                meeting_id=meeting_id, run=0, window=window, revision=seq + 1
            )


def add_meeting(services: Services) -> int:
    meeting_id = meetings.new_id()
    with services.database.transaction() as db:
        preferences = meetings.Preferences("Benchmark", None, False, None, None, None)
        meetings.create(db, meeting_id, "owner", preferences, WINDOW_MS)
    outbox.flush(services, meeting_id)
    services.bus.publish(*(hour := list(an_hour(meeting_id))))
    return len(hour) + 1


def main(sizes: list[int]) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(Settings(data_dir=Path(folder), port=0), roles=()) as stack,
        connect(stack.settings) as services,
    ):
        counts: list[int] = []
        for size in sizes:
            counts += [add_meeting(services) for _ in range(size - len(counts))]
            command = [sys.executable, "-m", "lastword", "replay", "rebuild"]
            process = subprocess.Popen(command, env=stack.environment, stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(process.pid, 0)
            if status:
                raise SystemExit("The rebuild failed.")
            print(
                f"{size} meetings, {sum(counts):,} events: {used.ru_utime + used.ru_stime:.1f} s "
                f"of CPU, {used.ru_maxrss / 1024:.0f} MiB"
            )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10, 100])

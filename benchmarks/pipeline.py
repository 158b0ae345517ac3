"""How many live meetings the pipeline carries, beside bare Kafka and store writes.

    python -m benchmarks.pipeline [--meetings 1000] [--seconds 60] [--decode] [--http]

Each meeting sends a 5 s chunk every 5 s, over the page's WebSocket. Their minutes are evenly out of
step. Whisper is a stub; so are decoding a window and finding its cuts, unless --decode is given.
Times count from when a chunk was due, so a slow answer cannot hide the wait of the next.
"""

import argparse
import asyncio
import bisect
import statistics
import struct
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import aiohttp
import psycopg
import uvloop

from benchmarks import stubbed
from benchmarks.harness import cpu_s, sleep_until
from benchmarks.stubbed import CHUNK_S, CHUNKS_PER_WINDOW, Pipeline
from benchmarks.table import Row, print_table
from lastword.storage.chunks import Chunk
from lastword.storage.services import connect
from tests.recorder import WEBM

OPENED_AT_ONCE = 40
WARM_UP_S = 10
BARE_S = 10
LOOK_EVERY_S = 0.5
MEETINGS, DECODED_MEETINGS = 1000, 300

Send = Callable[[int], Awaitable[None]]
chunk = cache(stubbed.chunk)


@dataclass
class Load:
    """Meetings that record for as long as `carry` runs."""

    client: aiohttp.ClientSession
    sockets: AsyncExitStack
    by_http: bool
    acks_ms: list[float] = field(default_factory=list)
    windows_due_at: list[float] = field(default_factory=list)

    async def open(self, number: int) -> tuple[Send, int]:
        """A meeting that is partway through its first minute, and its next chunk's number."""
        path = "/api/meetings/" + (await self._post("/api/meetings", title="Benchmark"))["id"]
        await self._post(f"{path}/runs", mime_type=WEBM)
        send = self._by_http(path) if self.by_http else await self._by_socket(path)
        for seq in range(sent := 1 + number % CHUNKS_PER_WINDOW):
            await send(seq)
        return send, sent

    async def record(self, send: Send, seq: int, due: float, until: float) -> None:
        while due < until:
            await asyncio.sleep(due - time.monotonic())
            if seq % CHUNKS_PER_WINDOW == 0:
                bisect.insort(self.windows_due_at, due)
            await send(seq)
            self.acks_ms.append(1000 * (time.monotonic() - due))
            seq, due = seq + 1, due + CHUNK_S

    def lag_s(self, settled: int) -> float:
        """How long ago the windows that have been settled were all that had been recorded."""
        waiting = self.windows_due_at[settled:]
        return time.monotonic() - waiting[0] if waiting else 0

    def _by_http(self, path: str) -> Send:
        async def send(seq: int) -> None:
            async with self.client.put(f"{path}/runs/0/chunks/{seq}", data=chunk(seq)):
                pass

        return send

    async def _by_socket(self, path: str) -> Send:
        protocols = ["lastword", "ticket." + (await self._post(f"{path}/tickets"))["ticket"]]
        opening = self.client.ws_connect(f"{path}/runs/0/socket", protocols=protocols)
        socket = await self.sockets.enter_async_context(opening)
        answers: asyncio.Queue[aiohttp.WSMessage] = asyncio.Queue()

        async def listen() -> None:  # All the while, since only reading answers the pings.
            while not socket.closed:
                answers.put_nowait(await socket.receive())

        async def send(seq: int) -> None:
            await socket.send_bytes(struct.pack(">II", seq, 0) + chunk(seq))
            answer = await answers.get()
            if answer.type is not aiohttp.WSMsgType.TEXT or answer.json()["type"] != "ack":
                raise RuntimeError(f"A chunk was not acknowledged: {answer}")

        self.sockets.callback(asyncio.create_task(listen()).cancel)
        return send

    async def _post(self, path: str, **body: str) -> dict[str, str]:
        async with self.client.post(path, json=body or None) as answer:
            return await answer.json()


@dataclass(frozen=True)
class Outcome:
    acks_ms: list[float]
    spent_s: dict[str, float]
    lags_s: Sequence[float] = ()
    memory_gb: float = 0

    @property
    def p99_ms(self) -> float:
        return statistics.quantiles(self.acks_ms, n=100)[-1]

    def cpu_ms(self, *parts: str) -> float:
        """For each chunk, in these parts or in all."""
        return 1000 * sum(self.spent_s[part] for part in parts or self.spent_s) / len(self.acks_ms)

    def __str__(self) -> str:
        median_ms = statistics.median(self.acks_ms)
        return f"p99 {self.p99_ms:.0f} ms, median {median_ms:.0f} ms, CPU {self.cpu_ms():.1f} ms"

    def notes(self) -> str:
        third = len(self.lags_s) // 3
        early_s, late_s = map(statistics.median, (self.lags_s[:third], self.lags_s[-third:]))
        parts = ", ".join(f"{part} {self.cpu_ms(part):.2f}" for part in self.spent_s)
        return (
            f"windows' lag {early_s:.1f} s in the first third, {late_s:.1f} s in the last, "
            f"{max(self.lags_s):.1f} s at worst; {self.memory_gb:.2f} GB; CPU ms a chunk: {parts}"
        )


async def carry(pipeline: Pipeline, meetings: int, seconds: int, *, by_http: bool) -> Outcome:
    stack = pipeline.stack
    async with (
        aiohttp.ClientSession(
            stack.address.url,
            headers={"Authorization": f"Bearer {stack.address.token}"},
            connector=aiohttp.TCPConnector(limit=0),
            raise_for_status=True,
        ) as client,
        await psycopg.AsyncConnection.connect(
            stack.settings.database_url.get_secret_value(), autocommit=True
        ) as db,
        AsyncExitStack() as sockets,
    ):
        load, turns = Load(client, sockets, by_http), asyncio.Semaphore(OPENED_AT_ONCE)

        async def open_in_turn(number: int) -> tuple[Send, int]:
            async with turns:
                return await load.open(number)

        async def lag_s() -> float:
            await asyncio.sleep(LOOK_EVERY_S)
            query = "SELECT coalesce(sum((status->'windows_settled')::int), 0) FROM meetings"
            return load.lag_s((await (await db.execute(query)).fetchone())[0])

        opened = await asyncio.gather(*map(open_in_turn, range(meetings)))
        start = time.monotonic()
        until = start + WARM_UP_S + seconds
        async with asyncio.TaskGroup() as recorders:
            for number, (send, seq) in enumerate(opened):
                due = start + CHUNK_S * number / meetings
                recorders.create_task(load.record(send, seq, due, until))
            await asyncio.sleep(WARM_UP_S)
            before = await asyncio.to_thread(pipeline.usage)
            load.acks_ms.clear()
            lags_s = []
            while time.monotonic() < until:
                lags_s.append(await lag_s())
        after = pipeline.usage()

    spent_s = {name: after[name][0] - before[name][0] for name in after}
    return Outcome(load.acks_ms, spent_s, lags_s, sum(gb for _, gb in after.values()))


def bare(pipeline: Pipeline, meetings: int) -> Outcome:
    """The same chunks at the same pace, each just stored and announced on a topic nobody reads."""
    settings = pipeline.stack.settings.model_copy(update={"kafka_prefix": "bare."})
    kafka = pipeline.stack.pid("kafka")
    with connect(settings) as services, ThreadPoolExecutor(40) as threads:
        services.bus.create_topics()

        def write(number: int, due: float) -> float:
            seq, meeting = divmod(number, meetings)
            stored = Chunk.of(f"bare-{meeting}", 0, seq, chunk(1))
            services.store.put(stored.key, chunk(1))
            services.bus.publish(stored.event)
            return 1000 * (time.monotonic() - due)

        list(threads.map(write, range(meetings), [0] * meetings))  # The folders, and a warm broker.
        kafka_s, own_s, start = cpu_s(kafka), time.process_time(), time.monotonic()
        writes = []
        for number in range(meetings * BARE_S // CHUNK_S):
            due = start + CHUNK_S * number / meetings
            sleep_until(due)
            writes.append(threads.submit(write, meetings + number, due))
        acks_ms = [it.result() for it in writes]
        spent_s = {"kafka": cpu_s(kafka) - kafka_s, "writer": time.process_time() - own_s}
    return Outcome(acks_ms, spent_s)


def measure(meetings: int, seconds: int, *, decoding: bool, by_http: bool = False) -> Row:
    with stubbed.running(decoding=decoding, workers=2 if decoding else 1) as pipeline:
        ours = uvloop.run(carry(pipeline, meetings, seconds, by_http=by_http))
        theirs = bare(pipeline, meetings)
    stubs = "Whisper" if decoding else "Whisper and the windows' decoding"
    return Row(
        f"A chunk's acknowledgement with {meetings:,} live meetings, {stubs} stubbed out",
        str(ours),
        f"Bare writes: {theirs}",
        f"{ours.cpu_ms() / theirs.cpu_ms():.1f} times the CPU",
        "1,000 with no growing lag, p99 under 250 ms",
        ours.notes(),
    )


def rows(_: Path) -> Iterator[Row]:
    yield measure(MEETINGS, 60, decoding=False)
    yield measure(DECODED_MEETINGS, 30, decoding=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--meetings", type=int, default=MEETINGS)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--decode", action="store_true")
    parser.add_argument("--http", action="store_true", help="Send the chunks by PUT.")
    asked = parser.parse_args()
    print_table([measure(asked.meetings, asked.seconds, decoding=asked.decode, by_http=asked.http)])


if __name__ == "__main__":
    main()

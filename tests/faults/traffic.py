"""Meetings that are always in flight, and a witness who notes when their audio goes."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import httpx
import psycopg

from lastword.storage.chunks import Chunk
from tests.faults.cluster import PATIENCE_S
from tests.recorder import WEBM, record

RECORDERS = 3
RETRY_S = 0.5


class Script:
    """What is said in a meeting. `expected` is its export from a run with no faults."""

    def __init__(self, samples, upload=False):
        self.chunks, self.upload, self.expected = record(samples, chunk_s=1), upload, None


@dataclass(eq=False)
class Meeting:
    script: Script
    id: str | None = None
    hurried: threading.Event = field(default_factory=threading.Event)
    acknowledged: list = field(default_factory=list)  # The keys of its chunks in the store.
    refusals: list = field(default_factory=list)
    ended: bool = False
    lines_when_audio_went: list | None = None
    finished_s: float | None = None
    export: dict | None = None


class Traffic:
    def __init__(self, cluster, seed):
        self._cluster, self._seed = cluster, seed
        self.meetings = []
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {cluster.token}"}, timeout=15, trust_env=False
        )
        self._threads = ThreadPoolExecutor(64)
        self._ending, self._closed = threading.Event(), threading.Event()
        self._tasks = [self._threads.submit(self._witness)]

    def flow(self, scripts):
        for number in range(RECORDERS):
            chance = random.Random(f"{self._seed}/{number}")
            self._tasks.append(self._threads.submit(self._record_forever, scripts, chance))

    def begin(self, script):
        """One more meeting, sent as fast as the gateways take it."""
        self.meetings.append(meeting := Meeting(script))
        meeting.hurried.set()
        self._tasks.append(self._threads.submit(self._hold, meeting, random.Random(self._seed)))
        return meeting

    def hurry(self):
        """Brings the meetings in flight to their End now, and returns them."""
        in_flight = [meeting for meeting in self.meetings if meeting.finished_s is None]
        for meeting in in_flight:
            meeting.hurried.set()
        return in_flight

    def wait_for(self, meetings, timeout_s=PATIENCE_S):
        """Whether they have all come to rest in time."""
        deadline_s = time.monotonic() + timeout_s
        while not all(meeting.finished_s for meeting in meetings):
            for task in self._tasks:
                if task.done():
                    task.result()
            if time.monotonic() > deadline_s:
                return False
            time.sleep(0.1)
        return True

    def finish(self):
        self._ending.set()
        self.wait_for(self.hurry())

    def close(self):
        self._ending.set()
        self._closed.set()
        self._threads.shutdown()
        self._http.close()

    def _record_forever(self, scripts, chance):
        while not self._ending.is_set():
            self.meetings.append(meeting := Meeting(chance.choice(scripts)))
            self._hold(meeting, chance)
            self._ending.wait(1)

    def _hold(self, meeting, chance):
        def call(method, path, *, repeated=None, **body):
            answer = self._call(method, f"/api/meetings{path}", chance, **body)
            if not answer.is_success and answer.status_code != repeated:
                meeting.refusals.append(f"{method} {path}: {answer.status_code}")
            return answer

        chunks = meeting.script.chunks
        options = {"title": "Faults", "language": "en", "confirm_speakers": False}
        meeting.id = call("POST", "", json=options).json()["id"]
        if meeting.script.upload:
            call("PUT", f"/{meeting.id}/upload", repeated=409, content=b"".join(chunks))
        else:
            call("POST", f"/{meeting.id}/runs", repeated=409, json={"mime_type": WEBM})
            started_s = time.monotonic()
            for seq, chunk in enumerate(chunks):
                meeting.hurried.wait(started_s + seq + 1 - time.monotonic())
                if call("PUT", f"/{meeting.id}/runs/0/chunks/{seq}", content=chunk).is_success:
                    meeting.acknowledged.append(Chunk.of(meeting.id, 0, seq, chunk).key)
            call("POST", f"/{meeting.id}/end", json={"last_seq": len(chunks) - 1})
        meeting.ended = True

    def _call(self, method, path, chance, **body):
        """Tries one gateway after the other, until one gives an answer that is final."""
        while not self._closed.is_set():
            for url in chance.sample(self._cluster.urls, len(self._cluster.urls)):
                with suppress(httpx.TransportError):
                    answer = self._http.request(method, url + path, **body)
                    if answer.status_code != 503:
                        return answer
            time.sleep(RETRY_S)
        raise TimeoutError("no gateway answered before the run was over")

    def _witness(self):
        url = self._cluster.settings.database_url.get_secret_value()
        while not self._closed.wait(RETRY_S):
            with (
                suppress(psycopg.OperationalError),
                psycopg.connect(url, autocommit=True, connect_timeout=3) as db,
            ):
                while not self._closed.wait(0.2):
                    for meeting in [m for m in self.meetings if m.id and not m.finished_s]:
                        self._look_at(meeting, db)

    def _look_at(self, meeting, db):
        [[status]] = db.execute("SELECT status FROM meetings WHERE id = %s", [meeting.id])
        # An upload's chunks are known only to the index.
        index = "SELECT meeting_id, run, seq, checksum FROM chunks WHERE meeting_id = %s"
        keys = {*meeting.acknowledged, *(Chunk(*r).key for r in db.execute(index, [meeting.id]))}
        if meeting.lines_when_audio_went is None and not all(
            (self._cluster.store / key).exists() for key in keys
        ):
            lines = "SELECT text FROM segments WHERE meeting_id = %s ORDER BY start_ms"
            meeting.lines_when_audio_went = [text for (text,) in db.execute(lines, [meeting.id])]
        at_rest = status and status["state"] in ("awaiting_review", "failed")
        if meeting.ended and at_rest and status["audio_deleted_at_ms"]:
            meeting.finished_s = time.monotonic()

    def export(self, meeting):
        path = f"/api/meetings/{meeting.id}/export?format=json"
        return self._call("GET", path, random.Random(0)).raise_for_status().json()

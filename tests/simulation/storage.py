"""PostgreSQL and the object store, as far as one meeting goes."""

from dataclasses import dataclass, field

from lastword.schemas.commands import EDGE_ZONE_MS
from lastword.schemas.vocabulary import RECORDING_STATES
from lastword.storage.transcripts import WindowRow
from tests.simulation.spans import within


@dataclass(frozen=True)
class Chunk:
    run: int
    seq: int
    start_ms: int
    end_ms: int


@dataclass
class Run:
    upload: list[Chunk] | None = None  # What splitting it will yield.
    last_seq: int | None = None
    chunks: dict[int, Chunk] = field(default_factory=dict)
    placed: bool = False  # Chunks have no times until the header comes, or the seal stands one in.

    @property
    def duration_ms(self):
        return self.chunks[max(self.chunks)].end_ms if self.chunks and self.placed else 0


@dataclass(frozen=True)
class Transcript:
    row: WindowRow
    heard: list[tuple[int, int]]  # The stretches that its segments, or its silence, stand for.


class Storage:
    def __init__(self, rng, window_ms):
        self._rng, self._window_ms = rng, window_ms
        self.objects = set()
        self.runs = []
        self.transcripts = {}
        self.status = None
        self.ended = self.sealed = self.trimmed = self.released = self.erased = False
        self._cuts_ms = {}

    @property
    def work_is_closed(self):
        return self.released or self.trimmed

    def cut_ms(self, run, window):
        """Where a window starts."""
        if (run, window) not in self._cuts_ms:
            early_ms = self._rng.randrange(1, min(EDGE_ZONE_MS, self._window_ms))
            self._cuts_ms[run, window] = max(0, window * self._window_ms - early_ms)
        return self._cuts_ms[run, window]

    def has_transcript(self, run, window, revision):
        stored = self.transcripts.get((run, window))
        return stored is not None and stored.row.revision >= revision

    def store(self, transcript):
        run, window = transcript.row.run, transcript.row.window_no
        self.transcripts[run, window] = transcript
        self._trim(run, window - 1)
        self._trim(run, window)

    def _trim(self, run, window):
        """What a window heard past the cut, while it was the tail, belongs to the next one."""
        this, following = (self.transcripts.get((run, w)) for w in (window, window + 1))
        if this and following:
            heard = within(this.heard, 0, following.row.start_ms)
            self.transcripts[run, window] = Transcript(this.row, heard)

    def set_status(self, status):
        if self.status is None or self.status.version < status.version:
            self.status = status
        self.ended |= status.state not in RECORDING_STATES

    def seal(self):
        self.ended = self.sealed = True

"""What really happened, and when. The rules never see this, and the invariants go by it."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum, auto
from math import inf


class Harm(StrEnum):
    """The only things that may cost a job an attempt."""

    ERROR = auto()
    HANG = auto()
    SILENCE = auto()  # Its worker died, or Kafka mislaid one of its reports.


@dataclass
class CutOff:
    """The part of the log in which a worker lived and could not say so."""

    attempt: int
    from_offset: int
    until_offset: float = inf


class Truth:
    def __init__(self, clock):
        self._clock = clock
        self.acknowledged = set()
        self.transcripts = []
        self.harms = defaultdict(list)
        self.cut_off = defaultdict(list)
        self.model_away_ms = defaultdict(list)
        self.first_audio_at_ms = self.diarized_at_ms = self.given_up_at_ms = inf
        self.confirmed_at_ms = inf
        self.delivered = {}  # Each webhook's announcement, by its job.

    def note_audio(self):
        self.first_audio_at_ms = min(self.first_audio_at_ms, self._clock.now_ms)

    def transcribed(self, transcript):
        self.transcripts.append((self._clock.now_ms, transcript))

    def diarized(self):
        self.diarized_at_ms = min(self.diarized_at_ms, self._clock.now_ms)

    def confirm(self):
        self.confirmed_at_ms = min(self.confirmed_at_ms, self._clock.now_ms)

    def give_up(self):
        """The owner has abandoned the audio, or erased the meeting."""
        self.given_up_at_ms = min(self.given_up_at_ms, self._clock.now_ms)

    def harm(self, command, harm):
        self.harms[command.job].append((self._clock.now_ms, harm, command))

    def model_was_away(self, command):
        self.model_away_ms[command.job].append(self._clock.now_ms)

    def count(self, job, harm, by_ms):
        """How many of the job's attempts had come to this harm."""
        harms = self.harms.get(job, ())
        return len({c.attempt for at_ms, kind, c in harms if kind is harm and at_ms <= by_ms})

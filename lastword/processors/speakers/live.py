"""The default diarizer: it listens to each window as it comes, so End leaves only clustering."""

import hashlib
import math
from collections.abc import Callable, Sequence

import numpy as np

from lastword.audio.terms import Samples
from lastword.processors.speakers.clustering import DOUBT_S, find_speakers
from lastword.processors.speakers.models import embedding_source, segmentation_source
from lastword.processors.speakers.networks import Embedder, Passes, Segmenter
from lastword.processors.speakers.turns import Turn, make_turns
from lastword.processors.speakers.utterances import find_utterances
from lastword.schemas.settings import Settings

# The distance between centroids of unit embeddings that pyannote publishes for WeSpeaker ResNet34,
# in speaker-diarization-3.1. It includes room for chance, which our clustering adds for itself. So
# the room for our longest utterance, 4 s, beside one of pyannote's 10 s chunks is taken out.
PUBLISHED_THRESHOLD = 0.7046
DEFAULT_THRESHOLD = math.sqrt(PUBLISHED_THRESHOLD**2 - DOUBT_S * (1 / 4 + 1 / 10))
# By the digest of the model's file.
MEASURED_THRESHOLDS = {
    "079402eb58fe9f9a9ed6f19283fae80d1f31bee54385a226beca7f8636be0f66": 0.42,  # 3D-Speaker's CAM++
}


class LiveDiarizer:
    def __init__(self, settings: Settings) -> None:
        self._embedder = Embedder(embedding_source(settings))
        self._segmenter = Segmenter(segmentation_source(settings))
        self._threshold = settings.speaker_threshold or MEASURED_THRESHOLDS.get(
            self._embedder.digest, DEFAULT_THRESHOLD
        )
        # A blob is a signature of the models and of this layout, then a row for each utterance.
        self._row = np.dtype(
            [
                ("start_ms", "<i4"),
                ("end_ms", "<i4"),
                ("speech_s", "<f2"),
                ("continues", "<f2"),
                ("voice", "<f2", self._embedder.output_shape),
            ]
        )
        made_by = f"{self._segmenter.digest} {self._embedder.digest} {self._row.descr}"
        self._signature = hashlib.sha256(made_by.encode()).digest()

    def listen(self, samples: Samples, progress: Callable[[], None], threads: int = 1) -> bytes:
        """One window's voices, for `cluster`. They identify people: delete them with the audio."""
        samples = np.nan_to_num(samples, posinf=0, neginf=0)
        passes = Passes(progress, threads)
        utterances = list(find_utterances(self._segmenter, samples, passes))
        voices = passes.run(self._embedder.embed, [said.samples for said in utterances])
        rows = [
            (said.start_ms, said.end_ms, said.speech_s, said.continues, voice)
            for said, voice in zip(utterances, voices, strict=True)
            if voice is not None
        ]
        return self._signature + np.array(rows, self._row).tobytes()

    def is_current(self, blob: bytes) -> bool:
        """False if other models made it, or it is cut short: listen to that window again."""
        whole = (len(blob) - len(self._signature)) % self._row.itemsize == 0
        return blob.startswith(self._signature) and whole

    def cluster(self, windows: Sequence[tuple[int, bytes]], speakers: int | None) -> list[Turn]:
        """Each window is its start on the meeting's timeline, in ms, and what `listen` gave."""
        parts = [np.empty(0, self._row)]
        for offset_ms, blob in sorted(windows):
            if not self.is_current(blob):
                raise ValueError("A window was listened to with other models.")
            parts.append(np.frombuffer(blob, self._row, offset=len(self._signature)).copy())
            parts[-1]["start_ms"] += offset_ms
            parts[-1]["end_ms"] += offset_ms
        rows = np.concatenate(parts)
        labels = find_speakers(
            rows["voice"].astype(np.float32),
            rows["speech_s"].astype(np.float32),
            rows["continues"].astype(np.float32),
            self._threshold,
            speakers,
        )
        spans = rows["start_ms"].tolist(), rows["end_ms"].tolist(), labels.tolist()
        return make_turns(zip(*spans, strict=True))

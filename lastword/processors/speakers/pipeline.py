"""The second diarizer: any pyannote.audio pipeline, run on the whole meeting at its end."""

import warnings
from collections.abc import Callable
from typing import Any, BinaryIO

import av
import numpy as np

from lastword.audio.terms import RATE, Samples
from lastword.processors.speakers.models import pipeline_source
from lastword.processors.speakers.turns import Turn, make_turns
from lastword.schemas.settings import Settings


class PipelineDiarizer:
    def __init__(self, settings: Settings) -> None:
        source = pipeline_source(settings)
        config = source.fetch()
        with warnings.catch_warnings():
            # pyannote warns at length if it has no decoder of its own. It is given samples.
            warnings.filterwarnings("ignore", module="pyannote.audio.core.io")
            import torch
            from pyannote.audio import Pipeline

        try:
            pipeline = Pipeline.from_pretrained(config, cache_dir=settings.cache_dir / "models")
        except Exception as error:  # A configuration can name any class, so anything can be raised.
            raise source.load_error(error) from error
        assert pipeline is not None  # Only a hub id can give None, and this is a file.
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._pipeline: Any = pipeline.to(device)

    def diarize(
        self, file: BinaryIO, speakers: int | None, progress: Callable[[], None]
    ) -> list[Turn]:
        """`file` is the whole meeting, and `speakers` their number if it is known."""
        import torch

        samples = _decoded(file, progress)
        if not len(samples):
            return []
        output = self._pipeline(
            {"waveform": torch.from_numpy(samples)[None], "sample_rate": RATE},
            num_speakers=speakers,
            hook=lambda *_, **__: progress(),
        )
        # Pipelines from before version 4 return the annotation itself.
        annotation = getattr(output, "exclusive_speaker_diarization", output)
        return make_turns(
            (round(span.start * 1000), round(span.end * 1000), label)
            for span, _, label in annotation.itertracks(yield_label=True)
        )


def _decoded(file: BinaryIO, progress: Callable[[], None]) -> Samples:
    resampler, samples = av.AudioResampler("flt", "mono", RATE), bytearray()
    with av.open(file, "r") as container:
        for frame in container.decode(audio=0):
            progress()
            for part in resampler.resample(frame):
                samples += part.to_ndarray().tobytes()
    for part in resampler.resample(None):
        samples += part.to_ndarray().tobytes()
    return np.frombuffer(samples, np.float32)

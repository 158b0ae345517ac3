"""pyannote's segmentation model and a WeSpeaker embedding model, on ONNX Runtime.

pyannote.audio has wrappers for both, but importing any of it brings torch and Lightning, over
900 MB in all. The tests check that these give the same numbers as its own.
"""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import kaldi_native_fbank as kaldi
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from lastword.audio.terms import RATE, Samples
from lastword.processors.speakers.models import Source

Floats = NDArray[np.float32]
Output = TypeVar("Output")

# The segmentation model hears 10 s at a time, and judges one frame every 270 samples.
CHUNK = 10 * RATE
CHUNK_FRAMES = 589
FRAME = 270
FIRST_FRAME = (991 - FRAME) // 2  # A frame is the middle of the 991 samples it was judged from.
# Which of the chunk's three voices speak in each of the model's classes.
POWERSET = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)

MEL_BINS = 80
SHORTEST_FEATURES = 50  # Half a second. WeSpeaker's models answer NaN to a tenth.
INAUDIBLE = 1e-5  # Under one step of 16-bit audio.


@dataclass(frozen=True)
class Passes:
    """Runs a network on many inputs, each on one thread, and reports progress after each."""

    progress: Callable[[], None]
    threads: int

    def run(self, network: Callable[[Samples], Output], inputs: Sequence[Samples]) -> list[Output]:
        outputs: list[Output] = []
        with ThreadPoolExecutor(self.threads) as pool:
            # Not all at once, or the pool would work on while `progress` has the job paused.
            for first in range(0, len(inputs), self.threads):
                outputs += pool.map(network, inputs[first : first + self.threads])
                self.progress()
        return outputs


class Network:
    def __init__(self, source: Source, probe: Floats) -> None:
        path = source.fetch()
        options = onnxruntime.SessionOptions()
        # With one thread there is no pool to spin while idle.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised; they need not be printed too.
        try:
            with path.open("rb") as file:
                self.digest = hashlib.file_digest(file, "sha256").hexdigest()
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            self.output_shape = self.run(probe).shape
        except Exception as error:  # ONNX Runtime's errors have no narrower common class.
            raise source.load_error(error) from error

    def run(self, values: Floats) -> Floats:
        feed: dict[str, Any] = {self._session.get_inputs()[0].name: values[None]}
        output: Floats = self._session.run(None, feed)[0][0]
        return output


class Segmenter(Network):
    def __init__(self, source: Source) -> None:
        super().__init__(source, np.zeros((1, CHUNK), np.float32))

    def voices(self, chunk: Samples) -> Floats:
        """For each frame, the chance that each of three voices speaks."""
        chunk = _levelled(chunk)
        chances: Floats = np.exp(self.run(np.pad(chunk, (0, CHUNK - len(chunk)))[None])) @ POWERSET
        return chances


class Embedder(Network):
    def __init__(self, source: Source) -> None:
        super().__init__(source, np.zeros((SHORTEST_FEATURES, MEL_BINS), np.float32))
        if len(self.output_shape) != 1:
            raise source.error(f"{source.name} is not a speaker embedding model")
        self._options = kaldi.FbankOptions()
        self._options.mel_opts.num_bins = MEL_BINS
        self._options.frame_opts.window_type = "hamming"
        self._options.frame_opts.dither = 0

    def embed(self, samples: Samples) -> Floats | None:
        """The voice in at least 25 ms of audio, as a unit vector, if the model finds one."""
        fbank = kaldi.OnlineFbank(self._options)
        fbank.accept_waveform(RATE, (_levelled(samples) * 2**15).tolist())
        features = np.stack([fbank.get_frame(at) for at in range(fbank.num_frames_ready)])
        features = np.resize(features, (max(len(features), SHORTEST_FEATURES), MEL_BINS))
        voice = self.run(features - features.mean(axis=0))
        length = np.linalg.norm(voice)
        return voice / length if 0 < length < np.inf else None


def _levelled(samples: Samples) -> Samples:
    """Both models ignore loudness, except that their guards against zero swamp faint audio."""
    levelled: Samples = (samples - samples.mean()) * (0.1 / max(float(samples.std()), INAUDIBLE))
    return levelled

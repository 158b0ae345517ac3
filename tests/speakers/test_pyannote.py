"""The pipeline diarizer, and the live one held against pyannote.audio's own parts."""

import io
import json
import os
import subprocess
import sys

import av
import numpy as np
import pytest

from lastword.audio.terms import RATE
from lastword.processors.speakers import networks
from lastword.processors.speakers.models import SpeakerModelError, embedding_source
from lastword.processors.speakers.pipeline import PipelineDiarizer
from lastword.schemas.settings import Settings
from tests.speakers.available import speaker_model, speaker_settings
from tests.speakers.talks import SCRIPT, speakers_at, talk
from tests.voices import say, silence

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pyannote.audio.core.io")


def ogg(samples):
    file = io.BytesIO()
    with av.open(file, "w", "ogg") as container:
        stream = container.add_stream("libopus", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))
    return io.BytesIO(file.getvalue())


def test_a_pipeline_takes_a_hint_and_reports_progress(pipeline):
    samples, middles_ms = talk([SCRIPT[0], SCRIPT[1], SCRIPT[3], SCRIPT[5]])
    steps = []
    turns = pipeline.diarize(ogg(samples), 2, lambda: steps.append(1))
    assert speakers_at(turns, middles_ms) == [0, 1, 0, 1]
    assert steps


def test_a_pipeline_finds_no_turns_in_silence(pipeline):
    assert pipeline.diarize(ogg(silence(2)), None, lambda: None) == []


def test_a_broken_pipeline_is_refused_with_the_fix(tmp_path):
    (tmp_path / "config.yaml").write_text("pipeline: {name: no.such.Class}")
    with pytest.raises(SpeakerModelError, match=r"^Cannot load .*LASTWORD_DIARIZER_PIPELINE.*\Z"):
        PipelineDiarizer(Settings(diarizer_pipeline=str(tmp_path)))


def test_a_pipeline_sends_no_telemetry(pipeline, monkeypatch):
    from opentelemetry.trace import NoOpTracer
    from pyannote.audio.telemetry import metrics

    reports = []

    class Spy(NoOpTracer):
        def start_as_current_span(self, name):
            reports.append(name)
            return super().start_as_current_span(name)

    monkeypatch.setattr(metrics, "tracer", Spy())
    pipeline.diarize(ogg(silence(1)), None, lambda: None)
    assert reports == []

    monkeypatch.setenv("PYANNOTE_METRICS_ENABLED", "1")  # The spy would have seen it.
    pipeline.diarize(ogg(silence(1)), None, lambda: None)
    assert reports


ALONE = """
import json, os, sys

sockets = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo")
                 and sockets.append(event))

import numpy as np
from lastword.processors.speakers.live import LiveDiarizer
from lastword.schemas.settings import Settings

live = LiveDiarizer(Settings())
live.cluster([(0, live.listen(np.zeros(16_000, np.float32), lambda: None))], None)
switches = {name: os.environ[name] for name in sys.argv[1:]}
print(json.dumps([sockets, "torch" in sys.modules, switches]))
"""


def test_the_live_diarizer_uses_no_network_and_no_torch_even_if_telemetry_is_asked_for():
    speaker_settings()
    off = {
        "PYANNOTE_METRICS_ENABLED": "0",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }
    on = {name: str(1 - int(value)) for name, value in off.items()}
    output = subprocess.check_output([sys.executable, "-c", ALONE, *off], env=os.environ | on)
    assert json.loads(output) == [[], False, off]


def test_frames_and_classes_are_pyannotes():
    from pyannote.audio.models.segmentation import PyanNet
    from pyannote.audio.utils.powerset import Powerset

    model = PyanNet(sincnet={"stride": 10})
    assert model.num_frames(networks.CHUNK) == networks.CHUNK_FRAMES
    for frame in (0, 100):
        middle = networks.FIRST_FRAME + (frame + 0.5) * networks.FRAME
        assert model.receptive_field_center(frame) == middle
    assert np.array_equal(Powerset(3, 2).mapping, networks.POWERSET)


def test_embeddings_are_pyannotes():
    import torch
    from pyannote.audio.pipelines.speaker_verification import (
        ONNXWeSpeakerPretrainedSpeakerEmbedding,
    )

    samples = say(SCRIPT[0][1])
    reference = ONNXWeSpeakerPretrainedSpeakerEmbedding(str(speaker_model()))
    [theirs] = reference(torch.from_numpy(samples)[None, None])
    ours = networks.Embedder(embedding_source(speaker_settings())).embed(samples)
    assert ours @ theirs / np.linalg.norm(theirs) > 0.999


def test_two_real_voices_are_told_apart(live):
    from importlib.resources import files

    from pyannote.core import Annotation, Segment
    from pyannote.database.util import load_rttm
    from pyannote.metrics.diarization import DiarizationErrorRate

    from benchmarks.recordings import read_samples

    folder = files("pyannote.audio") / "sample"
    blob = live.listen(read_samples(folder / "sample.wav"), lambda: None)
    found = Annotation()
    for start_ms, end_ms, speaker in live.cluster([(0, blob)], 2):
        found[Segment(start_ms / 1000, end_ms / 1000)] = speaker
    reference = load_rttm(folder / "sample.rttm")["sample"]
    uem = reference.get_timeline().support(collar=30)
    assert DiarizationErrorRate(collar=0.25, skip_overlap=True)(reference, found, uem=uem) < 0.1

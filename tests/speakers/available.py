"""Real speaker models for tests, or a skip that says why there are none."""

import functools
import json

import numpy as np
import pytest

from lastword.processors.speakers.models import SpeakerModelError, embedding_source, fetch_models
from lastword.schemas.settings import Settings


@functools.cache
def _configured():
    return Settings(diarizer="live")


def speaker_settings():
    """Settings whose models are ready: LASTWORD_SPEAKER_MODEL's, else the hub's, else a skip."""
    settings = _configured()
    try:
        fetch_models(settings)
    except SpeakerModelError as error:
        if settings.speaker_model:
            raise
        pytest.skip(str(error))
    return settings


def speaker_model():
    """The embedding model's file, for a stack's LASTWORD_SPEAKER_MODEL."""
    return embedding_source(speaker_settings()).fetch()


def local_pipeline(folder):
    """Makes `folder` a pyannote pipeline, for a stack's LASTWORD_DIARIZER_PIPELINE."""
    embedding = speaker_model()
    segmentation = embedding.with_name("segmentation-3.0.bin")
    if not segmentation.exists():
        pytest.skip(f"pyannote's gated {segmentation.name} is not beside the speaker model.")
    return write_pipeline(folder, segmentation, embedding)


def write_pipeline(folder, segmentation, embedding):
    """speaker-diarization-3.1's published recipe, around the given files."""
    folder.mkdir(parents=True, exist_ok=True)
    # pyannote picks an embedding's loader by words in its path.
    (folder / "wespeaker.onnx").symlink_to(embedding.resolve())
    # It also loads a PLDA, which this kind of clustering never uses.
    zeros, ones, identity = np.zeros(2), np.ones(2), np.eye(2)
    np.savez(folder / "xvec_transform.npz", mean1=zeros, mean2=zeros, lda=identity)
    np.savez(folder / "plda.npz", mu=zeros, tr=identity, psi=ones)
    config = {
        "pipeline": {
            "name": "pyannote.audio.pipelines.SpeakerDiarization",
            "params": {
                "segmentation": str(segmentation.resolve()),
                "segmentation_batch_size": 32,
                "embedding": str(folder / "wespeaker.onnx"),
                "embedding_batch_size": 32,
                "embedding_exclude_overlap": True,
                "clustering": "AgglomerativeClustering",
                "plda": str(folder),
            },
        },
        "params": {
            "segmentation": {"min_duration_off": 0.0},
            "clustering": {"method": "centroid", "min_cluster_size": 12, "threshold": 0.7046},
        },
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder

"""Real speaker models for tests, or a skip that says why there are none."""

import pytest

from benchmarks.speakers import write_pipeline
from lastword.processors.speakers.models import SpeakerModelError, embedding_source, fetch_models
from lastword.schemas.settings import Settings


def speaker_settings():
    """Settings whose models are ready: LASTWORD_SPEAKER_MODEL's, else the hub's, else a skip."""
    settings = Settings(diarizer="live")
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

import pytest

from lastword.processors.speakers.live import LiveDiarizer
from lastword.processors.speakers.pipeline import PipelineDiarizer
from lastword.schemas.settings import Settings
from tests.speakers.available import local_pipeline, speaker_settings


@pytest.fixture(scope="session")
def live():
    return LiveDiarizer(speaker_settings())


@pytest.fixture(scope="session")
def pipeline(tmp_path_factory):
    folder = local_pipeline(tmp_path_factory.mktemp("pipeline"))
    return PipelineDiarizer(Settings(diarizer_pipeline=str(folder)))

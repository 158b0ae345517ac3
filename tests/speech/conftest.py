import pytest

from lastword.processors.speech.whisper import Whisper
from lastword.schemas.settings import Settings


@pytest.fixture(scope="session")
def whisper():
    return Whisper(
        Settings(whisper_model="openai/whisper-base", whisper_device="cpu", whisper_threads=1)
    )

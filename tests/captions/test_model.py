import pytest

from lastword.processors.captions.model import caption_settings
from lastword.schemas.settings import Settings


@pytest.mark.parametrize(
    ("main", "expected"),
    [
        (None, "openai/whisper-base"),
        ("openai/whisper-large-v3", "openai/whisper-base"),
        ("base-labs/whisper-small-database", "openai/whisper-base"),
        ("openai/whisper-tiny.en", "openai/whisper-tiny.en"),
        ("Systran/faster-whisper-base", "Systran/faster-whisper-base"),
    ],
)
def test_the_caption_model_is_never_larger_than_the_main_one(main, expected):
    assert caption_settings(Settings(whisper_model=main)).whisper_model == expected


def test_an_installation_with_a_model_folder_downloads_nothing_for_captions(tmp_path):
    assert caption_settings(Settings(whisper_model=str(tmp_path))).whisper_model == str(tmp_path)


def test_a_chosen_caption_model_gets_one_thread_and_no_gpu():
    given = Settings(caption_model="a/b", whisper_device="cuda", whisper_threads=8)
    used = caption_settings(given)
    assert (used.whisper_model, used.whisper_device, used.whisper_threads) == ("a/b", "cpu", 1)

"""Real browsers' chunks and real devices' files, if LASTWORD_TEST_CORPUS names a folder of them."""

import os
from pathlib import Path

import pytest

from lastword.audio import Recording
from tests.audio.signals import likeness, part, uploaded, window

CORPUS = Path(os.environ.get("LASTWORD_TEST_CORPUS", ""))
pytestmark = pytest.mark.skipif(not CORPUS.name, reason="LASTWORD_TEST_CORPUS is not set")


def test_a_browsers_windows_match_its_whole_run():
    folders = sorted(CORPUS.glob("chunks/*"))
    assert folders
    for folder in folders:
        chunks = list(enumerate(path.read_bytes() for path in sorted(folder.glob("*.bin"))))
        recording = Recording.open("", chunks[0][1])
        whole = recording.decode(chunks, 0, None)
        assert len(whole.holes) == ("frozen" in folder.name)
        for start_ms in range(0, whole.end_ms - 9001, 9001):
            heard = window(recording, chunks, start_ms, start_ms + 9001)
            assert likeness(heard.samples, part(whole.samples, start_ms, start_ms + 9001)) > 0.999


def test_every_devices_file_is_whole():
    paths = sorted(CORPUS.glob("formats/*"))
    assert paths
    for path in paths:
        upload, heard = uploaded(path.read_bytes())
        assert (upload.truncated, heard.holes, heard.end_ms > 1000) == (False, [], True), path.name

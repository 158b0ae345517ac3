"""Korean and real noise, which cannot be synthesised here. Needs LASTWORD_TEST_CORPUS."""

import csv
import os
from pathlib import Path

import pytest

from benchmarks.recordings import read_samples
from lastword.processors.speech.recogniser import Heard
from tests.speech.hearing import hear, ms
from tests.voices import say, silence

CORPUS = Path(os.environ.get("LASTWORD_TEST_CORPUS", ""))
pytestmark = pytest.mark.skipif(not CORPUS.name, reason="LASTWORD_TEST_CORPUS is not set")


def korean(wanted):
    with (CORPUS / "korean/utterances.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return (read_samples(CORPUS / "korean" / row["path"]) for row in filter(wanted, list(rows)))


def test_real_noise_and_music_give_no_line_and_no_gap(whisper):
    assert hear(whisper, read_samples(CORPUS / "no-speech.webm")) == Heard([], [])


def test_spoken_thanks_survive_in_korean_after_leading_silence(whisper):
    heard = hear(whisper, silence(30), next(korean(lambda row: "감사합니다" in row["text"])))
    assert {line.language for line in heard.lines} == {"ko"}
    assert "감사합니다" in heard.lines[-1].text


def test_each_turn_is_written_in_its_own_language(whisper):
    turns = korean(lambda row: float(row["seconds"]) > 4)
    english = say("We should finish the report before Friday, and then call the bank.")
    parts = [next(turns), silence(0.3), english, silence(0.3), next(turns)]
    lines = hear(whisper, *parts).lines
    for line in lines:
        in_english_turn = ms(parts[0]) < (line.start_ms + line.end_ms) / 2 < ms(*parts[:3])
        assert line.language == ("en" if in_english_turn else "ko")
        assert line.text.isascii() == in_english_turn
    assert [line.language for line in (lines[0], lines[-1])] == ["ko", "ko"]
    assert any("report" in line.text for line in lines)

import shutil

import numpy as np
import pytest

from benchmarks.windows import cut_windows
from lastword.processors.speakers.live import DEFAULT_THRESHOLD, LiveDiarizer
from lastword.processors.speakers.models import SpeakerModelError, segmentation_source
from lastword.schemas.settings import Settings
from tests.speakers.available import speaker_model
from tests.speakers.talks import SCRIPT, speakers_at, talk
from tests.voices import say, silence

VOICES = [voice for voice, _ in SCRIPT]


def listened(live, samples, window_ms=60_000):
    return [(ms, live.listen(part, lambda: None)) for ms, part in cut_windows(samples, window_ms)]


@pytest.fixture(scope="module")
def meeting(live):
    samples, middles_ms = talk(SCRIPT)
    return listened(live, samples), middles_ms


@pytest.mark.parametrize("window_ms", [5000, 60_000])
def test_a_voice_is_the_same_speaker_in_every_window(live, window_ms):
    samples, middles_ms = talk(SCRIPT)
    turns = live.cluster(listened(live, samples, window_ms), None)
    assert speakers_at(turns, middles_ms) == VOICES
    assert {turn.speaker for turn in turns} == {0, 1, 2}


@pytest.mark.parametrize("gain", [0.001, 30])
def test_loudness_does_not_matter(live, gain):
    samples, middles_ms = talk(SCRIPT)
    assert speakers_at(live.cluster(listened(live, samples * gain), None), middles_ms) == VOICES


def test_one_speaker_stays_one_speaker(live):
    samples, _ = talk([(1, text) for _, text in SCRIPT])
    assert {turn.speaker for turn in live.cluster(listened(live, samples), None)} == {0}


@pytest.mark.parametrize("hint", [1, 2, 3, 4])
def test_a_hint_sets_the_number_of_speakers(live, meeting, hint):
    assert {turn.speaker for turn in live.cluster(meeting[0], hint)} == set(range(hint))


def test_turns_are_on_the_meetings_timeline_whatever_order_windows_come_in(live, meeting):
    [(_, blob)], middles_ms = meeting
    late_ms = 11 * 3600_000
    turns = live.cluster([(late_ms, blob), (0, blob)], None)
    assert speakers_at(turns, middles_ms + [late_ms + ms for ms in middles_ms]) == 2 * VOICES


@pytest.mark.parametrize("hint", [None, 1, 5])
def test_a_meeting_of_one_yes_has_one_speaker(live, hint):
    samples, middles_ms = talk([(1, "Yes.")])
    assert speakers_at(live.cluster(listened(live, samples), hint), middles_ms) == [0]


def test_someone_who_only_says_yes_does_not_upset_the_others(live):
    samples, middles_ms = talk([*SCRIPT[:2], (2, "Yes."), SCRIPT[3], SCRIPT[5]])
    found = speakers_at(live.cluster(listened(live, samples), None), middles_ms)
    assert found[2] is not None
    assert found[:2] == found[3:]
    assert found[0] != found[1]


@pytest.mark.parametrize("length", [0, 1, 400, 2000, 160_000, 160_500])
def test_no_speech_gives_no_turns(live, length):
    blob = live.listen(np.zeros(length, np.float32), lambda: None)
    assert live.is_current(blob)
    assert live.cluster([(0, blob)], 2) == live.cluster([], None) == []


def test_samples_that_are_not_numbers_are_silence(live):
    samples, middles_ms = talk(SCRIPT[:1])
    samples[:3] = np.nan, np.inf, -np.inf
    assert speakers_at(live.cluster(listened(live, samples), None), middles_ms) == [0]


def test_speech_up_to_the_last_sample_has_a_turn(live):
    samples = np.concatenate([silence(9), say(SCRIPT[0][1])])
    assert live.cluster(listened(live, samples), None)[-1].end_ms > len(samples) / 16 - 200


def test_listening_stops_when_progress_raises(live):
    def recalled():
        raise InterruptedError

    with pytest.raises(InterruptedError):
        live.listen(silence(600), recalled)


def test_a_blob_is_current_for_the_same_weights_under_any_name(live, meeting, tmp_path):
    [(_, blob)], _ = meeting
    copy = shutil.copy(speaker_model(), tmp_path / "pyannote-nvidia.onnx")
    assert LiveDiarizer(Settings(speaker_model=str(tmp_path))).is_current(blob)
    assert not any(map(live.is_current, (b"", blob[1:], blob[:-1])))

    with copy.open("ab") as file:
        file.write(b"\x32\x01x")  # An ONNX model's description: another file that still loads.
    other = LiveDiarizer(Settings(speaker_model=str(copy)))
    assert not other.is_current(blob)
    with pytest.raises(ValueError, match="other models"):
        other.cluster([(0, blob)], None)


def test_the_threshold_for_an_unmeasured_model_keeps_voices_apart(meeting):
    assert pytest.approx(0.383, abs=0.001) == DEFAULT_THRESHOLD
    settings = Settings(speaker_model=str(speaker_model()), speaker_threshold=DEFAULT_THRESHOLD)
    turns = LiveDiarizer(settings).cluster(meeting[0], None)
    assert len({turn.speaker for turn in turns}) == len(set(VOICES))


def test_the_threshold_can_be_set(meeting):
    lenient = LiveDiarizer(Settings(speaker_model=str(speaker_model()), speaker_threshold=2))
    assert {turn.speaker for turn in lenient.cluster(meeting[0], None)} == {0}


def test_a_file_that_is_no_embedding_model_is_refused_with_the_fix(tmp_path):
    (tmp_path / "notes.onnx").write_text("Not a model.")
    for path in (tmp_path / "notes.onnx", segmentation_source(Settings()).fetch()):
        with pytest.raises(SpeakerModelError, match=r"^Cannot load .*LASTWORD_SPEAKER_MODEL.*\Z"):
            LiveDiarizer(Settings(speaker_model=str(path)))

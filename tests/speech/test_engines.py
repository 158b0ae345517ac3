"""The CPU's engine beside CTranslate2, which is the GPU's engine run here on the CPU."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from faster_whisper.vad import get_vad_model

from lastword.processors.speech.batcher import Batcher
from lastword.processors.speech.cpu.alignment import align
from lastword.processors.speech.cuda import CudaEngine
from lastword.processors.speech.models import fetch_model
from lastword.processors.speech.silero import FRAME, FRESH_START, chance_of_speech
from lastword.schemas.settings import Settings
from tests.speech.hearing import hear, words_in
from tests.voices import say

SENTENCES = (
    "We should finish the report before Friday.",
    "The last thing we need is a new window.",
)


def test_both_engines_give_the_same_words_at_the_same_times(whisper):
    other = copy.copy(whisper)
    other.network = copy.copy(whisper.network)
    model = fetch_model(Settings(whisper_model="openai/whisper-base"))
    other.network.engine = CudaEngine(model, whisper.network.tokens, "cpu")
    ours, theirs = (hear(each, say(SENTENCES[0])) for each in (whisper, other))
    assert words_in(ours) == words_in(theirs) == words_in(SENTENCES[0])
    starts = [[word.start_ms for word in each.lines[0].words] for each in (ours, theirs)]
    assert starts[0] == pytest.approx(starts[1], abs=120)


def test_a_window_that_is_paused_holds_up_no_other_and_neither_changes(whisper):
    first, second = map(say, SENTENCES)
    calls, meanwhile = [], []

    def pause():
        calls.append(1)
        if len(calls) == 4:  # Part way through decoding.
            meanwhile.append(pool.submit(hear, whisper, second).result(timeout=120))

    with ThreadPoolExecutor() as pool:
        paused = whisper.transcribe(first, language=None, spoken={}, progress=pause)
        assert [paused, *meanwhile] == list(pool.map(hear, [whisper] * 2, (first, second)))


def test_an_echo_at_the_end_is_cut_off_but_speech_in_order_is_not():
    def listening_at(*steps):
        return np.eye(200, dtype=np.float32)[None, list(steps)] + 1e-4

    assert len(align(listening_at(10, 60, 110, 160, 190, 199))) == 6
    assert len(align(listening_at(10, 60, 110, 160, 190, 10, 60, 110, 199))) == 6


def test_the_voice_detector_agrees_with_sileros_own_graph():
    speech = say(SENTENCES[0])
    samples = speech[: min(len(speech) // FRAME, FRESH_START) * FRAME]
    stock = np.ravel(get_vad_model()(samples.copy()))
    # The library blanks the end of the last frame.
    assert chance_of_speech(samples)[:-1] == pytest.approx(stock[:-1], abs=1e-3)


def test_work_that_arrives_during_a_batch_shares_the_next_with_its_own_kind():
    batches, started, release = [], threading.Event(), threading.Event()

    def work(items, kind):
        batches.append(sorted(items))
        started.set()
        release.wait()
        if kind == "b":
            raise MemoryError
        return [f"{kind}{item}" for item in items]

    batcher = Batcher(work, size=3)
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(batcher.run, [1], "a")
        started.wait()
        rest = [pool.submit(batcher.run, *job) for job in (([2, 3], "a"), ([0], "b"), ([4], "a"))]
        while len(batcher._waiting) < 4:
            release.wait(0.01)
        release.set()
    assert sorted(batches) == [[0], [1], [2, 3, 4]]
    assert [each.result() for each in (first, rest[0], rest[2])] == [["a1"], ["a2", "a3"], ["a4"]]
    assert isinstance(rest[1].exception(), MemoryError)

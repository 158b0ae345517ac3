import threading

import numpy as np
import pytest

from lastword.cli.stack import outside_checks
from lastword.cli.up import prepare_recogniser
from lastword.processors.speech import drafts, outside
from lastword.processors.speech.outside import NothingHeard, OutsideRecogniser
from lastword.processors.speech.outside_replies import Reply
from lastword.processors.speech.outside_server import Failed
from lastword.schemas.settings import Settings
from lastword.storage.errors import Unavailable
from tests.api import audio_files
from tests.recorder import record
from tests.stt_server import HANG_UP, SAID, UNSUPPORTED, SttServer
from tests.voices import RATE, say, silence

DIALECTS = ("openai", "whisper_cpp", "vllm", "bare", "one_segment", "text_only")
STARTS_S = (3, 12, 15)


@pytest.fixture(scope="module")
def talk():
    samples = silence(20)
    for start_s, text in zip(STARTS_S, SAID, strict=True):
        voice = say(text)
        samples[start_s * RATE : start_s * RATE + len(voice)] = voice
    return samples


@pytest.fixture
def server(request):
    with SttServer(getattr(request, "param", "openai")) as server:
        yield server


def hear(server, samples, *, language=None, vocabulary=(), timeout_s=60, **settings):
    recogniser = OutsideRecogniser(Settings(stt_url=server.url, **settings), timeout_s)
    return hear_with(recogniser, samples, language=language, vocabulary=vocabulary)


def hear_with(recogniser, samples, language=None, **more):
    return recogniser.transcribe(
        samples, language=language, spoken={}, progress=lambda: None, **more
    )


def assert_is_whole(heard):
    assert [(line.text, line.language) for line in heard.lines] == [(it, "en") for it in SAID]
    assert [line.start_ms / 1000 for line in heard.lines] == pytest.approx(STARTS_S, abs=0.3)
    assert heard.unheard == []


@pytest.mark.parametrize("server", DIALECTS, indirect=True)
def test_every_dialect_gives_punctuated_lines_in_their_places(server, talk):
    assert_is_whole(hear(server, talk))
    assert max(request["seconds"] for request in server.requests) < 7  # The pauses stay here.


def test_the_url_alone_is_enough_and_no_other_key_is_sent(server, talk, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "someone-elses")
    hear(server, talk)
    assert [(it["model"], it["key"]) for it in server.requests] == [("whisper-1", "Bearer none")]
    hear(server, talk, language="en", stt_model="mine", stt_key="key\n")
    assert [server.requests[1][it] for it in ("model", "key", "language")] == [
        "mine",
        "Bearer key",
        "en",
    ]


@pytest.mark.parametrize(
    ("listed", "chosen"),
    [
        (None, "whisper-1"),
        (["served"], "served"),
        (["gpt-5", "gpt-4o-transcribe-diarize", "gpt-transcribe"], "gpt-transcribe"),
        (["llama", "distil-whisper-large-v3-en", "whisper-large-v3"], "whisper-large-v3"),
    ],
)
def test_with_no_model_named_a_speech_model_is_chosen(server, listed, chosen):
    server.models = listed
    assert outside.problem(Settings(stt_url=server.url)) is None
    assert server.requests[0]["model"] == chosen


def test_silence_and_hiss_are_not_sent(server):
    hiss = np.random.default_rng(0).normal(0, 0.01, 5 * RATE).astype(np.float32)
    heard = hear(server, np.concatenate([silence(5), hiss]))
    assert (heard.lines, heard.unheard, server.requests) == ([], [], [])


@pytest.mark.parametrize("server", ["openai", "vllm"], indirect=True)
def test_a_dropped_last_sentence_is_redone_and_nothing_doubled(server, talk):
    server.tamper = lambda found, _: found[:-1] or found
    assert_is_whole(hear(server, talk))


@pytest.mark.parametrize("misplaced", [False, True])
def test_a_short_phrase_with_no_word_is_sent_alone_and_not_doubled(
    server, talk, monkeypatch, misplaced
):
    def tamper(found, _):
        if len(found) < 3:
            return found
        start, end, text = found[1]
        return [found[0], (start, end, f"{text} {SAID[2]}" if misplaced else text)]

    monkeypatch.setattr(drafts, "HUM_MS", 5000)  # So that a sentence counts as short.
    monkeypatch.setattr(drafts, "MAX_LETTERS_PER_S", 100)
    server.tamper = tamper
    assert " ".join(line.text for line in hear(server, talk).lines) == " ".join(SAID)
    assert [request["seconds"] < 2.5 for request in server.requests] == [False, True]


def test_a_loop_is_redone_until_it_stops(server, talk):
    def loop(found, request):
        looping = "temperature" not in request
        return [
            (start, end, "Bring an " * 40 if looping and "umbrella" in text else text)
            for start, end, text in found
        ]

    server.tamper = loop
    assert_is_whole(hear(server, talk))


def test_what_stays_unheard_is_reported(server, talk):
    server.tamper = lambda found, _: [each for each in found if "Friday" not in each[2]]
    heard = hear(server, talk)
    assert [line.text for line in heard.lines] == list(SAID[:2])
    ((start_ms, end_ms),) = heard.unheard
    assert start_ms < 15_200 < 15_800 < end_ms


def test_success_with_no_word_for_much_speech_is_an_error(server, talk, monkeypatch):
    monkeypatch.setattr(outside, "DEAF_MS", 2000)
    server.tamper = lambda *_: []
    with pytest.raises(NothingHeard):
        hear(server, talk)


def test_a_term_far_down_a_long_vocabulary_still_steers(server, talk):
    def spell(found, request):
        word = "Umbrela" if "Umbrela" in request["prompt"] else "umbrella"
        return [(start, end, text.replace("umbrella", word)) for start, end, text in found]

    server.tamper = spell
    heard = hear(server, talk, vocabulary=[*(f"X{number}" for number in range(900)), "Umbrela"])
    assert [line.text for line in heard.lines] == [SAID[0], "Bring an Umbrela.", SAID[2]]
    assert max(len(request["prompt"]) for request in server.requests) <= outside.PROMPT_BYTES


@pytest.mark.parametrize(
    "failure",
    [
        *((status, {"error": {"message": SAID[0]}}) for status in (400, 401, 404, 429, 500, 503)),
        (307, "", {"Location": "/v1/audio/transcriptions"}),
        (200, f"<html>{SAID[0]}</html>"),
        (200, {"error": SAID[0]}),
        HANG_UP,
    ],
)
def test_a_failure_on_everything_is_waiting_and_quotes_nothing(server, failure):
    server.failure = failure
    with pytest.raises(Unavailable) as raised:
        hear(server, say(SAID[0]))
    assert "budget" not in str(raised.value)
    assert raised.value.__cause__ is None
    # Once, or in each of three formats and then with other audio. The library retries nothing.
    assert len(server.requests) == (1 if failure[0] in (307, 401, 404, 429, 503) else 6)


def test_a_server_that_hangs_is_waited_for(server):
    over = threading.Event()
    server.tamper = lambda found, _: over.wait() and found
    with pytest.raises(Unavailable, match="in time"):
        hear(server, say(SAID[0]), timeout_s=0.2, stt_model="m")
    over.set()


@pytest.mark.parametrize("failure", [UNSUPPORTED, (500, ""), (200, {"text": None}), HANG_UP])
def test_a_failure_on_this_audio_alone_is_the_windows(server, failure):
    server.failures = {SAID[0]: failure}
    with pytest.raises(Failed):
        hear(server, say(SAID[0]))


def test_audio_that_crashes_the_server_is_blamed_once_that_is_back(server):
    def crash(found, _):
        server.failure = (502, "") if found else None
        return found

    server.tamper, server.failures = crash, {SAID[0]: HANG_UP}
    recogniser = OutsideRecogniser(Settings(stt_url=server.url))
    with pytest.raises(Unavailable):
        hear_with(recogniser, say(SAID[0]))
    server.failure = None
    with pytest.raises(Failed):
        hear_with(recogniser, say(SAID[0]))
    recogniser.check()  # Or the job would take it for an outage after all.


@pytest.mark.parametrize("status", [413, 500])
def test_a_server_that_takes_only_a_second_of_silence_is_waited_for(server, status):
    usual = server.transcribe
    server.transcribe = lambda it: (status, "") if len(it["file"]) > 3 * RATE else usual(it)
    assert outside.problem(Settings(stt_url=server.url)) is None
    with pytest.raises(Unavailable):
        hear(server, np.concatenate([say(text) for text in SAID]))


def test_a_passing_fault_costs_no_attempt_and_no_later_word_times(server, talk):
    server.script = [(500, "")]
    recogniser = OutsideRecogniser(Settings(stt_url=server.url))
    assert_is_whole(hear_with(recogniser, talk))
    assert_is_whole(hear_with(recogniser, talk))
    assert "timestamp_granularities[]" in server.requests[-1]


def test_a_short_rate_limit_is_sat_out(server, talk):
    server.script = [(429, {}, {"Retry-After": "1"})]
    assert_is_whole(hear(server, talk))


@pytest.mark.parametrize(
    ("reply", "language", "words"),
    [
        ({"text": "회의록을 보낼게요."}, "ko", [" 회의록을", " 보낼게요."]),
        ({"text": "你好。OK", "language": "zh-CN"}, "zh", [" 你", "好。", "OK"]),
        ({"text": '- "Oui\0 !"', "languages": [{"code": "fr"}]}, "fr", [' - "Oui !"']),
        ({"text": "a b", "words": [{"word": "a b", "start": 9, "end": -1}]}, None, [" a", " b"]),
        ({"text": " ♪ [MUSIC]", "segments": None, "language": "klingon"}, None, []),
    ],
)
def test_replies_are_read_whatever_their_script_or_shape(reply, language, words):
    reply = Reply(**reply)
    guesses = reply.decoding(np.ones(50, np.float32)).guesses
    assert (reply.spoken_language(), [guess.text for guess in guesses]) == (language, words)
    assert all(0 <= guess.span.start_ms < guess.span.end_ms <= 1600 for guess in guesses)


def test_starting_fetches_no_model_and_doctor_names_the_fault(server, tmp_path, capsys):
    settings = Settings(stt_url=server.url, whisper_model="/no/such/model", cache_dir=tmp_path)
    assert "127.0.0.1, which answers" in next(outside_checks.examine(settings)).text
    server.failure = (401, {})
    assert next(outside_checks.examine(settings)).verdict == "wrong"
    prepare_recogniser(settings)
    assert "LASTWORD_STT_KEY" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_doctor_notices_an_issuer_that_is_no_provider(server):
    sign_in = {"public_url": "https://a.example", "oidc_client_id": "a", "oidc_allow": "a.example"}
    settings = Settings().model_copy(update={"oidc_issuer": server.url, **sign_in})
    (wrong,) = [each for each in outside_checks.examine(settings) if each.verdict == "wrong"]
    assert "LASTWORD_OIDC_ISSUER" in wrong.text


def test_an_outage_is_waited_out_and_audio_that_always_fails_is_a_gap(install, server, talk):
    roles = ["gateway", "stream", "recogniser", "housekeeping"]
    no_second_chance = {"window_retry_s": (), "error_retry_s": (), "finish_wait_s": 1}
    server.failure = (503, "Loading the model")
    with install(roles, stt_url=server.url, whisper_model="/none", **no_second_chance) as stack:
        stack.wait_until_listening()
        meeting, chunks = stack.api.create(), record(talk)
        meeting.record(chunks)
        meeting.end(chunks)
        meeting.until(lambda it: "transcription server" in str(it["notices"]))
        assert audio_files(stack, meeting)
        server.failure = None
        export = meeting.until(lambda it: it["audio"] == "deleted")

        server.failures = {SAID[0]: (500, "")}
        meeting = stack.api.create()
        meeting.record(chunks)
        meeting.end(chunks)
        (gap,) = meeting.until(lambda it: it["audio"] == "deleted")["gaps"]
    assert (gap["cause"], gap["start_ms"]) == ("not_transcribed", 0)
    assert ([line["text"] for line in export["segments"]], export["gaps"]) == (list(SAID), [])

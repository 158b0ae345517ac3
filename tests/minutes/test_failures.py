import logging
import threading
import traceback

import pytest

from lastword.processors.minutes import (
    BadAnswer,
    EmptyAnswer,
    ModelFailure,
    ModelUnreachable,
    OutOfQuota,
)
from lastword.processors.minutes.model import chat
from tests.chat_server import OTHER, OUTAGE, QUOTA, TOO_LONG, ChatServer, completion
from tests.minutes.writing import Memo, transcript, write

LINES = transcript("We decided to buy the zeppelin.", "I will order it.")


@pytest.fixture
def stalled(server):
    """A server that answers nothing until the test is over."""
    over = threading.Event()
    server.behaviour = lambda request: over.wait() and "ok"
    yield server
    over.set()


@pytest.mark.parametrize(
    ("error", "failure"),
    [(name, OutOfQuota) for name in QUOTA] + [(name, ModelUnreachable) for name in OUTAGE],
)
def test_quota_and_outage_are_told_apart_and_left_to_the_job_to_retry(server, error, failure):
    server.behaviour = error
    with pytest.raises(failure):
        write(LINES, llm_url=server.url)
    assert len(server.requests) == 1


@pytest.mark.parametrize("error", [*OTHER, *TOO_LONG, "not_json", "cut_off"])
def test_an_error_that_fits_no_class_is_not_an_outage(server, error):
    server.behaviour, memo = error, Memo()
    with pytest.raises(BadAnswer):
        write(LINES, llm_url=server.url, memo=memo)
    assert not memo


@pytest.mark.parametrize(
    "behaviour",
    [
        "empty",
        "nothing_to_report",
        "no_evidence",
        completion(None),
        completion("```json\n{}\n```"),
        completion("<think>Hm.</think>"),
        completion({"summary": "They bought it."}),
        (200, {"choices": []}),
    ],
)
def test_nothing_is_an_empty_answer_and_is_not_remembered(server, behaviour):
    server.behaviour, memo = behaviour, Memo()
    with pytest.raises(EmptyAnswer):
        write(LINES, llm_url=server.url, memo=memo)
    assert not memo


def test_a_refusal_is_a_bad_answer(server):
    server.behaviour = completion("", "content_filter")
    with pytest.raises(BadAnswer, match="refused"):
        write(LINES, llm_url=server.url)


def test_minutes_arrive_once_the_server_is_back(server):
    server.stop()
    with pytest.raises(ModelUnreachable, match="LASTWORD_LLM_URL"):
        write(LINES, llm_url=server.url)
    server.start()
    assert write(LINES, llm_url=server.url).decisions


def test_a_timeout_is_an_outage(stalled, monkeypatch):
    monkeypatch.setattr(chat, "ANSWER_TIMEOUT_S", 0.2)
    with pytest.raises(ModelUnreachable, match="in time"):
        write(LINES, llm_url=stalled.url)


def test_a_job_can_be_recalled_while_it_waits_for_the_model(stalled, monkeypatch):
    monkeypatch.setattr("lastword.processors.openai_link.PROGRESS_EVERY_S", 0.01)
    recall = TimeoutError()

    def progress():
        if stalled.requests:
            raise recall

    with pytest.raises(TimeoutError) as raised:
        write(LINES, llm_url=stalled.url, progress=progress)
    assert raised.value is recall


def test_the_memos_own_failure_passes_through(server):
    class Broken(Memo):
        def put(self, key, answer):
            raise ConnectionError

    with pytest.raises(ConnectionError):
        write(LINES, llm_url=server.url, memo=Broken())


def test_a_meeting_about_credit_that_is_quoted_back_is_not_a_quota_error(server):
    server.behaviour = lambda request: (422, {"detail": [{"msg": "no", "input": request.body}]})
    with pytest.raises(BadAnswer):
        write(transcript("Our credit balance is too low."), llm_url=server.url)


@pytest.mark.parametrize(
    "echo",
    [
        *(
            (status, {"error": {"message": "zeppelin", "code": "zeppelin"}})
            for status in (200, 400, 401, 402, 413, 429, 500)
        ),
        (200, {"choices": "zeppelin"}),
        completion('{"summary": zeppelin'),
        completion("zeppelin", "length"),
    ],
)
def test_no_words_and_no_key_reach_a_log(server, caplog, echo):
    caplog.set_level(logging.DEBUG)
    server.behaviour, key = echo, "sk-zeppelin"
    with pytest.raises(ModelFailure) as raised:
        write(LINES, llm_url=server.url, llm_key=key)
    assert raised.value.__context__ is None
    logged = caplog.text + raised.value.hint + "".join(traceback.format_exception(raised.value))
    assert "zeppelin" not in logged


def test_a_garbled_key_is_not_an_outage(server):
    with pytest.raises(BadAnswer, match="LASTWORD_LLM_KEY"):
        write(LINES, llm_url=server.url, llm_key="sk-\u2026")


def test_words_follow_no_redirect(server):
    with ChatServer() as other:
        server.behaviour = (307, "", {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(BadAnswer, match="LASTWORD_LLM_URL"):
            write(LINES, llm_url=server.url)
        assert not other.requests


def test_a_5xx_is_an_outage_even_if_it_speaks_of_the_context(server):
    server.behaviour = 500, {"error": {"message": "failed to allocate context size"}}
    with pytest.raises(ModelUnreachable):
        write(LINES, llm_url=server.url)

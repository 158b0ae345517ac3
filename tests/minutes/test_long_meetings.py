import pytest

from lastword.processors.minutes import EmptyAnswer, ModelUnreachable
from lastword.processors.minutes.model.prompts import count_tokens
from tests.chat_server import completion, minutes_of
from tests.minutes.writing import Memo, transcript, write

TALK = "Then there is the matter of item {}, which took the whole team most of the week."


def meeting(count, talk=TALK):
    """With a decision at its start, in its middle and at its end."""
    texts = [talk.format(n) for n in range(count)]
    for n in (0, count // 2, count - 1):
        texts[n] = f"We decided on plan {n}."
    return transcript(*texts)


def decided(minutes):
    return [item.text for item in minutes.decisions]


def plans(count):
    return [f"We decided on plan {n}." for n in (0, count // 2, count - 1)]


def is_condensing(request):
    return request.prompt.startswith("You shorten")


def shown(requests):
    return [id_ for each in requests if not is_condensing(each) for id_, _, _ in each.lines]


@pytest.mark.parametrize("talk", [TALK, "그리고 {}번 안건은 팀 전체가 일주일 내내 매달린 일입니다"])
@pytest.mark.parametrize("context", [1024, 4096])
def test_every_line_is_shown_once_in_a_prompt_that_fits(server, talk, context):
    lines = meeting(200, talk)
    assert decided(write(lines, llm_url=server.url, llm_context_tokens=context)) == plans(200)
    assert shown(server.requests) == [line.id for line in lines]
    for request in server.requests:
        assert count_tokens(request.prompt) + request.body["max_tokens"] <= context
        assert request.body["max_tokens"] >= context // 3


def test_twelve_hours_give_a_short_summary_that_reaches_from_start_to_end(server):
    lines = meeting(7200)
    minutes = write(lines, llm_url=server.url)
    assert decided(minutes) == plans(7200)
    assert len(minutes.summary) <= 30
    start_ms = {line.id: line.start_ms for line in lines}
    assert {start_ms[item.evidence[0]] // 7_200_000 for item in minutes.summary} == set(range(6))


def test_a_line_longer_than_the_context_is_shown_whole(server):
    for text in ("word " * 3000 + "end", "".join(chr(ord("一") + n) for n in range(3000))):
        server.requests.clear()
        assert write(transcript(text), llm_url=server.url).summary[0].evidence == ["0-0-0"]
        pieces = [words for request in server.requests for _, _, words in request.lines]
        assert "".join(pieces).replace(" ", "") == text.replace(" ", "")
        assert all(count_tokens(request.prompt) < 4096 for request in server.requests)


@pytest.mark.parametrize("symptom", ["context_length", "openai_request_too_large", "cut_off"])
def test_a_part_that_proves_too_long_is_made_smaller(server, symptom):
    server.behaviour = lambda request: symptom if len(request.lines) > 20 else "ok"
    lines = meeting(200)
    assert decided(write(lines, llm_url=server.url)) == plans(200)
    fitting = [request for request in server.requests if len(request.lines) <= 20]
    assert shown(fitting) == [line.id for line in lines]
    assert len(server.requests) - len(fitting) <= 3


def test_a_prompt_that_the_server_silently_cut_is_made_smaller(server):
    def cuts_to_2048(request):
        tokens = count_tokens(request.prompt)
        answer = minutes_of(request) | ({"decisions": []} if tokens > 2048 else {})
        return completion(answer, usage={"prompt_tokens": min(tokens, 2048)})

    server.behaviour = cuts_to_2048
    assert decided(write(meeting(200), llm_url=server.url, llm_context_tokens=32768)) == plans(200)


@pytest.mark.parametrize("too_long", [0, 2])
def test_a_retry_pays_for_no_part_twice(server, too_long):
    lines, memo = meeting(300), Memo()
    server.script = ["context_length"] * too_long + ["nothing_to_report", "ok", "rate_limit"]
    with pytest.raises(ModelUnreachable):
        write(lines, llm_url=server.url, memo=memo)
    paid = server.requests[too_long:-1]
    server.requests.clear()
    minutes = write(lines, llm_url=server.url, memo=memo)
    assert shown(paid + server.requests) == [line.id for line in lines]

    server.stop()
    assert write(lines, llm_url=server.url, memo=memo) == minutes


def test_other_instructions_are_not_answered_from_the_memo(server):
    memo = Memo()
    for instructions in (None, "Be brief."):
        write(meeting(3), llm_url=server.url, memo=memo, instructions=instructions)
    assert len(server.requests) == 2


def test_a_part_cannot_cite_lines_that_it_was_not_shown(server):
    def cites_the_first_line(request):
        return completion({"summary": [{"text": request.lines[0][0], "evidence": ["0-0-0"]}]})

    server.behaviour = cites_the_first_line
    assert [item.text for item in write(meeting(200), llm_url=server.url).summary] == ["0-0-0"]


def test_one_slip_is_asked_again_but_no_part_is_skipped(server):
    server.script = ["ok", "not_json"]
    assert decided(write(meeting(200), llm_url=server.url)) == plans(200)
    server.script = ["ok", "no_evidence", "empty"]
    with pytest.raises(EmptyAnswer):
        write(meeting(200), llm_url=server.url)


@pytest.mark.parametrize("failure", ["not_json", "nothing_to_report"])
def test_a_summary_that_cannot_be_shortened_stays_long(server, failure):
    server.behaviour = lambda request: failure if is_condensing(request) else "ok"
    minutes = write(meeting(1000), llm_url=server.url)
    parts = [request for request in server.requests if not is_condensing(request)]
    assert len(server.requests) > len(parts) == len(minutes.summary)

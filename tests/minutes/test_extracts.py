import socket
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastword.schemas.minutes import Item, Source
from tests.minutes.meetings import MEETINGS, labelled
from tests.minutes.unseen_meetings import UNSEEN
from tests.minutes.writing import transcript, write


def opening_ids(items):
    return {item.evidence[0] for item in items}


@pytest.mark.parametrize("name", MEETINGS)
def test_decisions_and_commitments_are_found_and_nothing_else(name):
    lines, decisions, actions = labelled(MEETINGS[name])
    minutes = write(lines)
    assert opening_ids(minutes.decisions) == decisions
    assert opening_ids(minutes.actions) == actions


@pytest.mark.parametrize(
    ("section", "column", "documented"),
    [("decisions", 1, (12, 9, 0)), ("actions", 2, (14, 11, 1))],
)
def test_the_documented_figures_for_unseen_meetings_hold(section, column, documented):
    right = found = wanted = 0
    for meeting in map(labelled, UNSEEN):
        ids = opening_ids(getattr(write(meeting[0]), section))
        right += len(ids & meeting[column])
        found += len(ids)
        wanted += len(meeting[column])
    labels, least_right, most_wrong = documented
    assert wanted == labels
    assert right >= least_right
    assert found - right <= most_wrong


@pytest.mark.parametrize(
    ("text", "owner", "due"),
    [
        ("I'll send the budget by Friday.", "{SPEAKER_00}", "by Friday"),
        ("I\u2019ll book the venue tomorrow morning.", "{SPEAKER_00}", "tomorrow morning"),
        ("I'll send a second draft by Friday.", "{SPEAKER_00}", "by Friday"),
        ("I'll send the numbers from last year by Friday.", "{SPEAKER_00}", "by Friday"),
        ("I'll send the numbers from two years ago.", "{SPEAKER_00}", None),
        ("Don't worry, I'll send the report by Friday.", "{SPEAKER_00}", "by Friday"),
        ("I haven't finished, I'll send the report tomorrow.", "{SPEAKER_00}", "tomorrow"),
        ("Priya will run the tests next week.", "Priya", "next week"),
        ("James will change the logo by Friday.", "James", "by Friday"),
        ("작년에 쓴 자료는 제가 금요일까지 보내겠습니다.", "{SPEAKER_00}", "금요일까지"),
        ("i will update the roadmap", "{SPEAKER_00}", None),
        ("Then Maria will review the contract before March 3rd.", "Maria", "before March 3rd"),
        ("We need to renew the licence by the end of the month.", None, "by the end of the month"),
        ("보고서는 제가 다음 주 금요일까지 보내겠습니다", "{SPEAKER_00}", "다음 주 금요일까지"),
        ("견적은 박 과장님이 내일 오전까지 보내 주세요.", "박 과장님", "내일 오전까지"),
        ("자료는 팀장님이 맡기로 했습니다.", "팀장님", None),
        ("API 문서는 3월 5일까지 update 할게요.", "{SPEAKER_00}", "3월 5일까지"),
    ],
)
def test_a_commitment_carries_its_owner_and_due_phrase(text, owner, due):
    assert write(transcript(text)).actions == [Item(text, ["0-0-0"], owner, due)]


@pytest.mark.parametrize(
    "text",
    [
        "So we decided to cancel the order?",
        "did we agree to cancel the order",
        "I don't think we agreed on the price.",
        "We have not decided on the price.",
        "Suppose we decided to cancel the order.",
        "Ten years ago we decided to move to Leeds.",
        "I'll never send the contract by Friday.",
        "I'll be away on Friday.",
        "Prices will change next week.",
        "Inflation will move sharply.",
        "Customers will pay the difference.",
        "I don't think, um, we agreed on the price.",
        "Give me a second, I'll share the slides.",
        "We decided last year to move to Leeds.",
        "작년에 주문을 취소하기로 했습니다",
        "It will run the tests tomorrow.",
        "주문을 취소하기로 했습니까",
        "주문을 취소하기로 했어요?",
        "주문을 취소하기로 했다가 다시 살렸어요",
        "주문을 취소하기로 한 것은 아닙니다",
        "제가 금요일까지는 못 보내겠습니다",
        "제가 보고서를 보내지 않겠습니다",
        "저는 그 부분을 잘 모르겠습니다",
    ],
)
def test_questions_negations_and_hypotheticals_are_not_outcomes(text):
    minutes = write(transcript(text))
    assert minutes.decisions == minutes.actions == []


@pytest.mark.parametrize(
    "text",
    [
        "We decided to hire a second engineer.",
        "Like I said, we decided to ship in March.",
        "We decided to keep last year's prices.",
        "We decided to move on-call to the Seoul team.",
        "작년에 만든 로고는 바꾸기로 했습니다.",
    ],
)
def test_a_word_that_only_resembles_doubt_or_a_story_hides_no_decision(text):
    assert write(transcript(text)).decisions == [Item(text, ["0-0-0"])]


@pytest.mark.parametrize(
    ("reply", "agreed"),
    [
        ("Agreed.", True),
        ("Oh yeah, sounds good to me.", True),
        ("No problem.", True),
        ("Sure, I'll do it.", True),
        ("네, 좋습니다.", True),
        ("네, 제가 처리하겠습니다.", True),
        ("Yes, but not now.", False),
        ("Absolutely no way.", False),
        ("Yeah, no.", False),
        ("Okay, I disagree.", False),
        ("Okay. I disagree.", False),
        ("I'll pass.", False),
        ("Okay, I'll think about it.", False),
        ("Sure, when pigs fly.", False),
        ("네, 저는 싫습니다.", False),
        ("네, 생각해 보겠습니다.", False),
    ],
)
def test_a_proposal_or_request_counts_only_if_the_reply_is_wholly_a_yes(reply, agreed):
    proposal, request = "Let's move the launch to May.", "Can you send the report?"
    both = ["0-0-0", "0-0-1"]
    assert write(transcript(proposal, reply)).decisions == [Item(proposal, both)] * agreed
    actions = write(transcript(request, reply)).actions
    assert actions == [Item(request, both, "{SPEAKER_01}")] * agreed


@pytest.mark.parametrize(
    ("request_", "reply", "dues"),
    [
        ("Can you send the report?", "Sure, I'll email it by Monday.", ["by Monday"]),
        ("Can you send the report?", "Yes, I'll send the full report today.", ["today"]),
        (
            "Can you send the report?",
            "Sure, and I'll also book the venue by Monday.",
            [None, "by Monday"],
        ),
        ("보고서 좀 보내 주실래요?", "네, 제가 월요일까지 보내겠습니다.", ["월요일까지"]),
        ("보고서 좀 보내 주실래요?", "네, 장소도 월요일까지 예약하겠습니다.", [None, "월요일까지"]),
    ],
)
def test_a_date_in_a_reply_goes_to_the_work_that_it_was_said_of(request_, reply, dues):
    actions = write(transcript(request_, reply)).actions
    assert [(item.text, item.due) for item in actions] == list(
        zip((request_, reply), dues, strict=False)
    )


def test_a_short_answer_is_quoted_with_its_question():
    lines = transcript("Does the chest pain spread to your arm?", "No.", "Any fever or cough?")
    assert write(lines).summary == [
        Item("Does the chest pain spread to your arm? No.", ["0-0-0", "0-0-1"])
    ]


def test_stretches_are_equal_in_time_however_densely_people_speak():
    lines = transcript(*[f"Topic{n} has fault{n} in unit{n}." for n in range(38)])
    starts_ms = [*range(0, 30_000, 1000), *range(60_000, 540_000, 60_000)]
    lines = [replace(line, start_ms=ms) for line, ms in zip(lines, starts_ms, strict=True)]
    picked = opening_ids(write(lines).summary)
    assert [line.start_ms // 120_001 for line in lines if line.id in picked] == [0, 1, 2, 3]


def test_a_sentence_that_spans_lines_is_quoted_whole():
    lines = transcript("Good. We decided to move the launch", "to the first week of May.")
    assert write([replace(line, speaker=None) for line in lines]).decisions == [
        Item("We decided to move the launch to the first week of May.", ["0-0-0", "0-0-1"])
    ]


def test_key_statements_are_the_substance_and_not_the_small_talk():
    summary = [item.text for item in write(labelled(MEETINGS["en-launch"])[0]).summary]
    assert any("1,200 active users" in text for text in summary)
    assert not any(text.endswith("?") or "Thanks" in text or "screen" in text for text in summary)


def test_a_statement_that_is_repeated_stands_once():
    lines = transcript(*["The server migration costs nine thousand dollars."] * 30)
    assert len(write(lines).summary) == 1


def test_key_statements_grow_with_the_meeting_and_cover_every_hour():
    texts = [f"Topic{n // 40} has fault{n // 7} in unit{n} of plant{n // 3}." for n in range(7200)]
    lines = transcript(*texts)
    summary = write(lines).summary
    assert len(write(lines[:50]).summary) < len(write(lines[:600]).summary) < len(summary) <= 40
    hour = {line.id: line.start_ms // 3_600_000 for line in lines}
    assert {hour[id_] for id_ in opening_ids(summary)} == set(range(12))


def test_with_no_server_nothing_leaves_and_nothing_is_translated(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    minutes = write(labelled(MEETINGS["ko-launch"])[0], language="en")
    assert (minutes.source, minutes.language) == (Source.EXTRACTS, "ko")


WORDS = sorted({word for script in MEETINGS.values() for word in script.split()})
TEXTS = st.text(max_size=30) | st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(TEXTS, min_size=1, max_size=12))
def test_extracts_are_never_empty_and_are_word_for_word_from_their_evidence(texts):
    lines = [replace(line, speaker=None) for line in transcript(*texts)]
    said = {line.id: line.text.strip() or line.text for line in lines}
    minutes = write(lines)
    assert minutes.summary
    for item in minutes.summary + minutes.decisions + minutes.actions:
        assert item.text in " ".join(said[id_] for id_ in item.evidence)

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
    [("decisions", 1, (12, 8, 8)), ("actions", 2, (14, 12, 11))],
)
def test_the_documented_figures_for_unseen_meetings_hold(section, column, documented):
    right = found = wanted = 0
    for meeting in map(labelled, UNSEEN):
        ids = opening_ids(getattr(write(meeting[0]), section))
        right += len(ids & meeting[column])
        found += len(ids)
        wanted += len(meeting[column])
    assert (wanted, found, right) == documented


@pytest.mark.parametrize(
    ("text", "owner", "due"),
    [
        ("I'll send the budget by Friday.", "{SPEAKER_00}", "by Friday"),
        ("I\u2019ll book the venue tomorrow morning.", "{SPEAKER_00}", "tomorrow morning"),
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


@pytest.mark.parametrize(("reply", "agreed"), [("Agreed.", True), ("Yes, but not now.", False)])
def test_a_proposal_is_a_decision_only_once_someone_agrees(reply, agreed):
    proposal = "Let's move the launch to May."
    decisions = [Item(proposal, ["0-0-0", "0-0-1"])] * agreed
    assert write(transcript(proposal, reply)).decisions == decisions


def test_a_sentence_that_spans_lines_is_quoted_whole():
    lines = transcript("Good. We decided to move the launch", "to the first week of May.")
    assert write([replace(line, speaker=None) for line in lines]).decisions == [
        Item("We decided to move the launch to the first week of May.", ["0-0-0", "0-0-1"])
    ]


def test_key_statements_are_the_substance_and_not_the_small_talk():
    summary = [item.text for item in write(labelled(MEETINGS["en-launch"])[0]).summary]
    assert any("1,200 active users" in text for text in summary)
    assert not any("?" in text or "Thanks" in text or "screen" in text for text in summary)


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

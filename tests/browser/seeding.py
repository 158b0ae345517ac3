"""Finished meetings, written straight into PostgreSQL, for what is not about transcription."""

import time
from dataclasses import replace
from itertools import accumulate, cycle, islice

import numpy as np
import psycopg
from psycopg.types.json import Jsonb

from lastword.schemas.commands import MeetingStatus
from lastword.schemas.minutes import Item, Minutes, Source
from lastword.schemas.vocabulary import State
from lastword.storage import meetings, minutes, segments, speakers
from lastword.storage.segments import TimedSegment
from tests.recorder import record
from tests.voices import RATE

LINES = [
    (0, "Let's start with the spring release. Where are we?"),
    (1, "The new checkout is finished, and it has been on staging since Monday."),
    (1, "The one thing left is the receipt email, which still shows the old prices."),
    (2, "I can take that. It's a small fix, so I'll have it done by Thursday."),
    (0, "Good. Does anything else stand in the way of the twelfth?"),
    (2, "Support would like a week to update the help pages before customers see it."),
    (1, "We could ship to ten percent on the twelfth, and to everyone a week later."),
    (0, "I like that. Let's go with a staged rollout, starting on the twelfth."),
    (0, "Next, the budget. Hosting came in about a fifth under what we planned."),
    (2, "Then could we finally pay for the accessibility audit?"),
    (0, "Yes, agreed. We'll put the savings towards the audit."),
    (1, "I'll ask for three quotes and bring them to next week's meeting."),
]
MINUTES = Minutes(
    Source.MODEL,
    "en",
    summary=[
        Item(
            "The new checkout is ready. {SPEAKER_01} reported that only the receipt email is left.",
            ["line-1", "line-2"],
        ),
        Item("Hosting cost about a fifth less than planned.", ["line-8"]),
    ],
    decisions=[
        Item("Roll out in stages, starting with ten percent on the twelfth.", ["line-6", "line-7"]),
        Item("Spend the hosting savings on an accessibility audit.", ["line-10"]),
    ],
    actions=[
        Item("Fix the prices in the receipt email.", ["line-3"], "{SPEAKER_02}", "by Thursday"),
        Item("Get three quotes for the audit.", ["line-11"], "{SPEAKER_01}", "next week"),
    ],
)
MS_PER_LETTER = 65
BREATH_MS = 500


def connect(stack):
    return psycopg.connect(stack.settings.database_url.get_secret_value())


def seed(
    stack,
    title="Spring release planning",
    *,
    lines=LINES,
    count=None,
    names=("Design", "Engineering", "Support"),
    its_minutes=MINUTES,
    gaps=(),
    kept=False,
    **status,
):
    """The meeting's id. `lines` repeat until there are `count`; the nth has the id `line-n`.

    If it is `kept`, it has real audio, a hum, on an installation that keeps audio.
    """
    said = list(islice(cycle(lines), count or len(lines)))
    starts_ms = [0, *accumulate(len(text) * MS_PER_LETTER + BREATH_MS for _, text in said)]
    meeting_id = (_record if kept else _insert)(stack, title, starts_ms[-1])
    if kept:
        until_ms = round((time.time() + stack.settings.keep_audio_s) * 1000)
        status |= {
            "audio_deleted_at_ms": None,
            "audio_is_kept": True,
            "audio_kept_until_ms": until_ms,
        }
    with connect(stack) as db:
        db.execute(
            "INSERT INTO windows VALUES (%s, 0, 0, 0, 0, %s, %s)",
            [meeting_id, starts_ms[-1], Jsonb(list(gaps))],
        )
        ids = speakers.add(db, meeting_id, len(names))
        for speaker_id, name in zip(ids, names, strict=True):
            speakers.rename(db, meeting_id, speaker_id, name)
        rows = (
            TimedSegment(
                id=f"line-{n}",
                run=0,
                window_no=0,
                start_ms=starts_ms[n],
                end_ms=starts_ms[n + 1] - BREATH_MS,
                language="en" if text.isascii() else "ko",
                text=text,
                speaker=ids[speaker] if ids else None,
                words=[],
            )
            for n, (speaker, text) in enumerate(said)
        )
        segments.save(db, meeting_id, rows)
        if its_minutes:
            minutes.store(db, meeting_id, 0, its_minutes)
        meetings.set_status(db, _status(meeting_id, **status))
    return meeting_id


def _insert(stack, title, duration_ms):
    meeting_id = meetings.new_id()
    with connect(stack) as db:
        db.execute(
            """INSERT INTO meetings (id, owner, title, confirm_speakers, ended, sealed, released)
               VALUES (%s, 'local', %s, true, true, true, true)""",
            [meeting_id, title],
        )
        db.execute(
            """INSERT INTO runs (meeting_id, run, mime_type, open, last_seq, highest_seq,
                                 duration_ms)
               VALUES (%s, 0, 'audio/webm', false, 0, 0, %s)""",
            [meeting_id, duration_ms],
        )
    return meeting_id


def _record(stack, title, duration_ms):
    meeting = stack.api.create(title=title)
    chunks = record(0.1 * np.sin(np.arange(duration_ms * RATE // 1000, dtype=np.float32) / 10))
    meeting.record(chunks)
    meeting.end(chunks)
    return meeting.id


def set_status(stack, meeting_id, **status):
    """As if the stream processor had moved the meeting on."""
    with connect(stack) as db:
        meetings.set_status(db, _status(meeting_id, **status))


def _status(meeting_id, **changes):
    finished = MeetingStatus(
        meeting_id=meeting_id,
        version=time.time_ns(),
        state=State.AWAITING_REVIEW,
        transcript_complete=True,
        audio_deleted_at_ms=round(time.time() * 1000),
        audio_overdue=False,
        windows=1,
        windows_settled=1,
        windows_given_up=0,
        windows_abandoned=0,
        windows_retrying=0,
        awaiting_chunks=False,
        upload_unfinished=False,
        waiting_for=None,
        failure=None,
        abandonment=None,
        speakers_problem=None,
        speakers_hint="",
        minutes_request=0,
        minutes_problem=None,
        minutes_hint="",
    )
    return replace(finished, **changes)

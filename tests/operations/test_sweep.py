import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lastword.processors.sweep import sweep
from lastword.schemas.events import now_ms
from lastword.schemas.vocabulary import Service
from lastword.storage import meetings, runs, tallies
from lastword.storage.errors import Unavailable
from tests.storage.test_objects import (  # noqa: F401
    answer,
    bucket,
    folder,
    impatient_account,
    plain_bucket,
    s3_url,
    store,
    take_away,
    traces,
)

NEVER = threading.Event()


@pytest.fixture
def services(bare, store):  # noqa: F811
    with bare.database.transaction() as db:
        db.execute("TRUNCATE meetings, strays CASCADE")
    return replace(bare, store=store)


def meeting(services, *steps):
    meeting_id = meetings.new_id()
    with services.database.transaction() as db:
        preferences = meetings.Preferences("Test", None, False, None, None, None)
        meetings.create(db, meeting_id, "local", preferences, 60_000)
        for step in steps:
            step(db, meeting_id)
    return meeting_id


def end(db, meeting_id):
    runs.end(db, meeting_id, None)


def ask(services, question, *arguments):
    with services.database.transaction() as db:
        return question(db, *arguments)


def test_audio_goes_only_when_postgresql_says_released_or_erased(services):
    kept = [meeting(services, *steps) for steps in ([], [end], [meetings.seal])]
    kept += [unknown := meetings.new_id(), "lost+found"]
    for name in [*kept, meeting(services, meetings.release), meeting(services, meetings.erase)]:
        services.store.put(f"{name}/0/000000-abc", b"audio")

    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda _: sweep(services, NEVER), range(3)))

    assert services.store.keys("") == sorted(f"{name}/0/000000-abc" for name in kept)
    strays = ask(services, lambda db: db.execute("SELECT meeting_id, kind FROM strays").fetchall())
    assert strays == [(unknown, "unknown")]
    services.store.purge(f"{unknown}/")
    sweep(services, NEVER)
    assert ask(services, tallies.strays) == {}


@pytest.mark.parametrize("store", ["folder"], indirect=True)
def test_kept_audio_is_left_alone_until_its_time_is_up(services):
    def keep(for_s):
        until = "jsonb_build_object('audio_kept_until_ms', %s::bigint)"
        statement = f"UPDATE meetings SET status = {until}, ended_at = now() - interval '3 days'"
        ask(services, lambda db: db.execute(statement, [now_ms() + for_s * 1000]))
        sweep(services, NEVER)
        return len(services.store.keys("")), round(ask(services, tallies.oldest_audio_s, 1) / 600)

    services.store.put(f"{meeting(services, meetings.trim)}/0/000000-abc", b"audio")
    services.store.put(f"{meeting(services, meetings.seal)}/0/000000-abc", b"still needed")
    assert keep(for_s=600) == (2, 0)
    assert keep(for_s=-600) == (1, 1)


def test_unfinished_writes_and_old_versions_are_swept_up(services):
    writer = services.store.writer(f"{meeting(services, meetings.release)}/upload-1")
    writer.write(b"audio")
    services.store.put(key := f"{meeting(services, meetings.erase)}/probe", b"\0")
    if client := getattr(services.store, "client", None):  # This only hides the version.
        client.delete_object(Bucket=services.store.bucket, Key=f"audio/{key}")
    sweep(services, NEVER)
    assert traces(services.store) == []
    writer.abort()


def test_a_server_without_versions_is_listed_all_the_same(bucket):  # noqa: F811
    bucket.put("m/0/0", b"audio")
    answer(bucket, "ListObjectVersions", 501, {"Error": {"Code": "NotImplemented"}})
    assert bucket.folders() == ["m"]


def test_audio_that_cannot_be_deleted_is_held_and_holds_up_no_other(services, monkeypatch):
    stuck, other = sorted(meeting(services, meetings.release) for _ in range(2))
    for name in (stuck, other):
        services.store.put(f"{name}/probe", b"\0")
    purge = services.store.purge

    def refuse(prefix):
        if prefix.startswith(stuck):
            raise Unavailable(Service.OBJECT_STORE, "Refused.")
        purge(prefix)

    monkeypatch.setattr(services.store, "purge", refuse)
    sweep(services, NEVER)
    assert services.store.folders() == [stuck]
    assert ask(services, tallies.strays) == {"undeletable": 1}
    assert ask(services, tallies.oldest_audio_s, 3600) > 0


def test_a_store_that_is_away_is_not_taken_for_a_clean_one(services):
    services.store.put(f"{meetings.new_id()}/probe", b"\0")
    sweep(services, NEVER)
    take_away(services.store)
    with pytest.raises(Unavailable):
        sweep(services, NEVER)
    assert ask(services, tallies.strays) == {"unknown": 1}


@pytest.mark.parametrize("store", ["folder"], indirect=True)
def test_a_meeting_that_the_table_has_forgotten_shows_as_held_audio(services):
    def held_s(statement):
        ask(services, lambda db: db.execute(statement))
        return ask(services, tallies.oldest_audio_s, 3600)

    meeting_id = meeting(services, lambda db, it: runs.open_next(db, it, "audio/webm"))
    assert held_s("UPDATE runs SET started_at = now() - interval '50 min'") == 0
    assert 600 <= held_s("UPDATE runs SET started_at = now() - interval '70 min'") < 900
    ask(services, end, meeting_id)
    assert 7200 <= held_s("UPDATE meetings SET ended_at = ended_at - interval '2 h'") < 7500
    assert held_s("UPDATE meetings SET released = true") == 0

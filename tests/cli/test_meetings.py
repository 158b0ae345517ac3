"""Search, replace, vocabularies and the commands about meetings, on a real gateway."""

import json
import unicodedata
from datetime import timedelta

import docx
import pytest

from lastword.cli.stack import Address
from lastword.processors.diarize import store_speakers
from lastword.processors.speakers.turns import Turn
from lastword.storage import people, review, search, vocabulary
from lastword.storage.credentials import Credentials, Kind
from lastword.storage.matching import Query
from lastword.storage.setup import prepare
from tests.api import Api, Meeting
from tests.browser.seeding import LINES, connect, seed, set_status
from tests.cli.commands import lastword

PUBLIC_URL = "https://meet.example"  # Only ever printed.
ESCAPES = "\x1b]0;owned\x07\x9b2J\r\u202e"


@pytest.fixture(scope="module")
def installation(install):
    with install(["gateway"], public_url=PUBLIC_URL) as stack:
        stack.wait_until_listening()
        yield stack


@pytest.fixture
def stack(installation, monkeypatch):
    """With no meetings, and the command line pointed at it."""
    with connect(installation) as db:
        db.execute("DELETE FROM meetings")
    monkeypatch.setenv("LASTWORD_URL", installation.address.url)
    monkeypatch.setenv("LASTWORD_TOKEN", installation.address.token)
    return installation


@pytest.fixture
def colleague(stack):
    with connect(stack) as db:
        person = people.invite(db, "Colleague").id
        token, _ = Credentials(stack.address.token).issue(db, person, Kind.TOKEN, timedelta(1))
    with Api(Address(stack.address.url, token)) as api:
        api.person = person
        yield api


def meeting_of(stack, *texts, **more):
    lines = [(0, text) for text in texts]
    return Meeting(stack.api, seed(stack, lines=lines, its_minutes=None, **more))


def page(api, q, **params):
    return api.get("/api/search", params={"q": q, **params}).raise_for_status().json()


def found(api, q):
    return [hit["text"] for hit in page(api, q)["hits"]]


def texts(meeting):
    return [line["text"] for line in meeting.export()["segments"]]


def test_a_hit_says_where_its_line_is_on_the_meetings_timeline(stack):
    meeting = meeting_of(stack, "안녕하세요.", "🙂 어제 회의록을 보냈습니다.", title="주간")
    with connect(stack) as db:  # Its lines are now in a second run, after a minute of another.
        db.execute("INSERT INTO runs SELECT id, 1, '', now(), false FROM meetings")
        db.execute("INSERT INTO windows SELECT id, 1, 0, 0, 0, 9000, '[]' FROM meetings")
        db.execute("UPDATE segments SET run = 1; UPDATE runs SET duration_ms = 60000 WHERE run = 0")
    export = meeting.export()
    assert export["segments"][1]["start_ms"] > 60_000
    assert page(stack.api, unicodedata.normalize("NFD", "회의록"))["hits"] == [
        {
            "meeting_id": meeting.id,
            "title": "주간",
            "created_at": export["created_at"],
            "segment_id": "line-1",
            "start_ms": export["segments"][1]["start_ms"],
            "speaker_name": "Design",
            "language": "ko",
            "text": "🙂 어제 회의록을 보냈습니다.",
            "matches": [[5, 8]],
            "path": f"/meetings/{meeting.id}#line-line-1",
        }
    ]


def test_no_character_of_a_query_is_an_operator(stack):
    meeting_of(stack, "Cats or dogs?", "Only cats.")
    for query in ("cats OR dogs", "-dogs", "dogs:* & !cats", "'dogs\\", '"dogs', "dogs\0"):
        assert found(stack.api, query) == ["Cats or dogs?"]
    for query in ("", "%", "'; DROP TABLE segments; --", "c_ts"):
        assert found(stack.api, query) == []
    assert stack.api.get("/api/search", params={"q": "a" * 201}).status_code == 422


def test_pages_go_from_the_newest_meeting_to_the_oldest(stack):
    old, new = (meeting_of(stack, "Budget", "Other", count=22).id for _ in range(2))
    pages = [page(stack.api, "budget", limit=11, offset=offset) for offset in (0, 11)]
    assert [each["more"] for each in pages] == [True, False]
    assert [(hit["meeting_id"], hit["segment_id"]) for each in pages for hit in each["hits"]] == [
        (meeting, f"line-{n}") for meeting in (new, old) for n in range(0, 22, 2)
    ]


@pytest.mark.parametrize("rare_lines", [2, 100])
def test_older_meetings_are_searched_whether_a_word_is_rare_or_not(stack, monkeypatch, rare_lines):
    monkeypatch.setattr(search, "RECENT_MEETINGS", 1)
    monkeypatch.setattr(search, "RARE_LINES", rare_lines)
    ids = [meeting_of(stack, text).id for text in ("Plan", "Plan", "Other", "Plan", "Plan")]
    with connect(stack) as db:
        db.execute("UPDATE meetings SET owner = 'another' WHERE id = %s", [ids[1]])
        hits = search.Search(db, "local", Query("plan")).lines(10, 0)
    assert [hit.meeting_id for hit in hits] == [ids[4], ids[3], ids[0]]


def test_titles_are_found_apart_from_lines_and_only_by_those_who_may(stack, colleague):
    old, _, new = (
        meeting_of(stack, "회의록이 없다", title=it) for it in ("주간 회의록", "A", "회의록")
    )
    first = page(stack.api, "회의록을")
    assert [(it["meeting_id"], it["matches"]) for it in first["titles"]] == [
        (new.id, [[0, 3]]),
        (old.id, [[3, 6]]),
    ]
    assert len(first["hits"]) == 3
    assert (
        page(stack.api, "회의록", offset=1)["titles"] == page(colleague, "회의록")["titles"] == []
    )


def test_a_query_that_the_index_cannot_narrow_is_given_up(stack, monkeypatch):
    monkeypatch.setattr(search, "MAX_NEAR_MISSES", 2)
    meeting_of(stack, "The plan", count=3)
    with connect(stack) as db, db.transaction(), pytest.raises(search.TooBroad):
        search.Search(db, "local", Query("the-the")).lines(10, 0)


def test_lines_from_before_the_index_are_found_after_setup(stack):
    meeting_of(stack, "The zeppelin")
    with connect(stack) as db:
        db.execute("UPDATE segments SET search_keys = NULL")
    assert found(stack.api, "zeppelin") == []
    prepare(stack.settings)
    assert found(stack.api, "zeppelin") == ["The zeppelin"]


def test_edits_are_found_at_once_and_erased_meetings_never(stack):
    meeting = meeting_of(stack, "The zeppelin")
    meeting.do("PATCH", "/segments/line-0", text="The airship")
    assert (found(stack.api, "zeppelin"), found(stack.api, "airship")) == ([], ["The airship"])
    meeting.do("DELETE")
    assert found(stack.api, "airship") == []


def test_only_what_one_may_see_is_found(stack, colleague):
    shared, _ = meeting_of(stack, "Shared plan"), meeting_of(stack, "Secret plan")
    assert found(colleague, "plan") == []
    shared.do("POST", "/participants", person=colleague.person, role="viewer")
    assert found(colleague, "plan") == ["Shared plan"]
    shared.do("DELETE", f"/participants/{colleague.person}")
    assert found(colleague, "plan") == []


@pytest.mark.parametrize(
    ("line", "asked", "count", "result"),
    [
        ("a.c abc a.c", {"find": "a.c", "replacement": r"\1 $&"}, 2, r"\1 $& abc \1 $&"),
        ("Al also al", {"find": "Al", "replacement": "Alan"}, 1, "Alan also al"),
        (
            "Al also al",
            {"find": "al", "replacement": "Hal", "match_case": False, "whole_words": True},
            2,
            "Hal also Hal",
        ),
        ("API를 APIs", {"find": "API", "replacement": "SDK", "whole_words": True}, 1, "SDK를 APIs"),
        (
            "미나가 각",
            {"find": unicodedata.normalize("NFD", "미나가"), "replacement": "민아가"},
            1,
            "민아가 각",
        ),
        ("um, so, um, yes", {"find": "um, ", "replacement": ""}, 2, "so, yes"),
        ("As it was", {"find": "was", "replacement": "is", "dry_run": True}, 1, "As it was"),
    ],
)
def test_replacing_is_literal_and_counted(stack, line, asked, count, result):
    meeting = meeting_of(stack, "Untouched.", line)
    assert meeting.do("POST", "/replace", **asked) == {"count": count, "segment_ids": ["line-1"]}
    assert texts(meeting) == ["Untouched.", result]


def test_replacements_are_edits_that_keep_the_minutes_evidence(stack):
    meeting = Meeting(stack.api, seed(stack))
    with connect(stack) as db:
        review.confirm(db, meeting.id)
    before = meeting.export()
    assert lastword("replace", meeting.id, "twelfth", "19th").stdout == "Replaced: 3. Lines: 3.\n"
    after, changed = meeting.export(), ["line-4", "line-6", "line-7"]
    assert [line["id"] for line in after["segments"] if line["edited"]] == changed
    assert [change["subject"] for change in after["changes"]] == changed
    assert (after["state"], after["minutes"]) == ("awaiting_review", before["minutes"])
    assert [line["id"] for line in after["segments"]] == [f"line-{n}" for n in range(len(LINES))]
    assert len(found(stack.api, "19th")) == 3


def test_speakers_found_later_do_not_undo_a_replacement(stack):
    meeting = meeting_of(stack, "Ask Meena", names=())
    with connect(stack) as db:
        db.execute("""UPDATE segments SET words = '[[0, 200, "Ask"], [300, 500, " Meena"]]'""")
    meeting.do("POST", "/replace", find="Meena", replacement="Mina")
    with connect(stack) as db:
        store_speakers(db, meeting.id, [0], [Turn(0, 250, 0), Turn(250, 600, 1)])
    [line] = meeting.export()["segments"]
    assert (line["text"], line["speaker"]) == ("Ask Mina", "SPEAKER_00")
    assert found(stack.api, "mina") == ["Ask Mina"]


def test_a_replacement_that_is_refused_changes_nothing(stack):
    meeting = meeting_of(stack, "a", "a" * 100)
    for find, replacement in [("a", "b" * 200), ("", "b"), ("a", "\0"), ("a", "two\nlines")]:
        assert (
            meeting.call("POST", "/replace", find=find, replacement=replacement).status_code == 422
        )
    set_status(stack, meeting.id, transcript_complete=False)
    assert meeting.call("POST", "/replace", find="a", replacement="b").status_code == 409
    assert texts(meeting) == ["a", "a" * 100]


def test_a_meetings_terms_come_before_the_installations(stack, tmp_path):
    (path := tmp_path / "terms.txt").write_text('kafka\n"Acme, Inc."\n')
    assert lastword("vocabulary", "--set", path).exit_code == 0
    assert lastword("vocabulary").stdout == path.read_text()
    meeting = stack.api.create(vocabulary=[" 김민아\n", "", "Kafka", "KAFKA", "a\0b"])
    assert lastword("vocabulary", "--meeting", meeting.id).stdout == "김민아\nKafka\na b\n"
    with connect(stack) as db:
        assert vocabulary.terms_for(db, meeting.id) == ["김민아", "Kafka", "a b", "Acme, Inc."]
    path.write_text("")
    lastword("vocabulary", "--meeting", meeting.id, "--set", path)
    assert meeting.do("GET", "/vocabulary") == {"terms": []}


def test_a_vocabulary_past_its_limits_is_refused_whole(stack):
    meeting = stack.api.create(vocabulary=list(map(str, range(5000))))
    for terms, limit in [(["a" * 101], "100"), (list(map(str, range(5001))), "5,000")]:
        refusal = meeting.call("PATCH", "/vocabulary", terms=terms)
        assert (refusal.status_code, limit in refusal.json()["detail"]) == (422, True)
    assert len(meeting.do("GET", "/vocabulary")["terms"]) == 5000


def test_only_the_administrator_has_the_installations_vocabulary(colleague):
    assert colleague.get("/api/vocabulary").status_code == 403
    assert colleague.patch("/api/vocabulary", json={"terms": []}).status_code == 403


def test_list_gives_the_newest_first_and_says_if_there_are_more(stack):
    ids = [meeting_of(stack, "Hello", title=title).id for title in ("One", "Two", "Three")]
    result = lastword("list", "--limit", 2)
    assert [(row.split()[0], row.split()[-1]) for row in result.stdout.splitlines()] == [
        (ids[2], "Three"),
        (ids[1], "Two"),
    ]
    assert "--limit" in result.stderr
    assert [json.loads(row)["id"] for row in lastword("list", "--json").stdout.splitlines()] == ids[
        ::-1
    ]


def test_search_prints_links_that_show_takes(stack):
    meeting = meeting_of(stack, "The audit budget", count=120, title="Money")
    result = lastword("search", "budget", "audit", "--limit", 200)
    entries = [entry.splitlines() for entry in result.stdout.strip().split("\n\n")]
    assert len({link for _, _, link in entries}) == 120
    (_, line, link) = entries[0]
    assert line == "[00:00:00] Design: The audit budget"
    assert link == f"{PUBLIC_URL}/meetings/{meeting.id}#line-line-0"
    shown = lastword("show", link).stdout
    assert shown.startswith(f"{PUBLIC_URL}/meetings/{meeting.id}\n")
    assert shown.endswith(meeting.export("txt"))
    assert lastword("search", "money").stdout.endswith(
        f"  Money\n{PUBLIC_URL}/meetings/{meeting.id}\n\n"
    )
    assert lastword("search", "nothing").exit_code == 1


def test_export_goes_by_the_files_name_and_replaces_no_file_unasked(stack, tmp_path):
    meeting, path = meeting_of(stack, "감사합니다."), tmp_path / "Minutes.DOCX"
    assert lastword("export", meeting.id, "--format=vtt").stdout == meeting.export("vtt")
    path.write_text("Mine")
    assert (lastword("export", meeting.id, "-o", path).exit_code, path.read_text()) == (1, "Mine")
    path.chmod(0o600)
    assert lastword("export", meeting.id, "-o", path, "--overwrite").exit_code == 0
    assert path.stat().st_mode & 0o777 == 0o600
    assert docx.Document(path).paragraphs[-1].text.endswith("Design: 감사합니다.")


def test_erase_needs_a_yes_and_meetings_that_all_exist(stack):
    ids = [meeting_of(stack, "Hello").id for _ in range(3)]
    assert lastword("erase", ids[0]).exit_code == 1
    assert (
        lastword("erase", "--yes", ids[0], "mistyped").stderr
        == "lastword: There is no such meeting.\n"
    )
    assert lastword("erase", "--yes", f"{ids[0]}/audio").exit_code == 2
    assert lastword("erase", "--yes", *ids[1:]).exit_code == 0
    assert [row.split()[0] for row in lastword("list").stdout.splitlines()] == ids[:1]


def test_no_command_passes_an_escape_to_the_terminal(stack):
    it = meeting_of(stack, f"Hello {ESCAPES}", title=ESCAPES, names=[ESCAPES]).id
    commands = [["list"], ["list", "--json"], ["search", "hello"], ["search", "hello", "--json"]]
    commands += [["search", "owned"]]
    commands += [["export", it, "--format", each] for each in ("json", "txt", "md", "srt", "vtt")]
    for command in [["show", it], *commands]:
        shown = lastword(*command).stdout_bytes.decode()
        assert "owned" in shown
        assert shown.replace("\n", "").isprintable()

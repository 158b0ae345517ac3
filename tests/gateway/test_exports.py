"""Exports are read back with real parsers: FFmpeg, srt, webvtt-py, markdown-it, python-docx."""

import html
import io
import re
import unicodedata
from email.message import Message
from urllib.parse import unquote
from zoneinfo import ZoneInfo

import av
import docx
import pytest
import srt
import webvtt
from docx.oxml.ns import qn
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lastword.gateway.exports import ExportFormat, content_disposition, media_type, render
from lastword.gateway.models import Export

TRAPS = [
    *"<>&{}\\*_`[]()#~|$!-=+.:;\"'/ a1한\n\r\t\x00\x1b\x85\u2028\u202e\uffff",
    *["\n\n", "-->", "--", "<i>", "</i>", "<br>", "<script>", "<!--", "{\\an8}", "{y:i}", "\\N"],
    *["&amp;", "&#60;", "**", "[a](b)", "![a](b)", "<a@b.c>", "1. ", "NOTE", "WEBVTT"],
    "\n\n2\n00:00:01,000 --> 00:00:02,000\n",
]
awkward_text = st.lists(st.sampled_from(TRAPS), max_size=8).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def segment(start_ms, end_ms, text, speaker=None):
    times = {"id": str(start_ms), "start_ms": start_ms, "end_ms": end_ms}
    return times | {"text": text, "speaker": speaker, "language": "en"}


def export(*segments, **fields):
    meeting = {
        "id": "m",
        "title": "Weekly",
        "language": None,
        "confirm_speakers": False,
        "created_at": "2027-01-04T09:00:00Z",
        "state": "awaiting_review",
        "transcript_complete": True,
        "audio": "deleted",
        "audio_deleted_at": None,
        "progress": {"windows": 1, "settled": 1},
        "speakers_hint": None,
        "duration_ms": 0,
        "speakers": [],
        "changes": [],
        "runs": [],
        "minutes": None,
        "gaps": [],
        "notices": [],
    }
    return Export(**meeting | fields, segments=segments)


MEETING = export(
    segment(1_250, 3_000, "Shall we start?", "SPEAKER_00"),
    segment(39_723_004, 39_725_500, "감사합니다."),
    transcript_complete=False,
    gaps=[
        {"start_ms": 5_000, "end_ms": 15_000, "cause": "audio_missing"},
        {"start_ms": 39_780_000, "end_ms": 39_840_000, "cause": "not_transcribed"},
    ],
    notices=[
        {"code": "gaps", "message": "Two stretches have no transcript."},
    ],
)


def visible(text):
    return re.sub(r"[\s\x00\x1b\u2060\u202e\uffff]+", "", text)


def read_cues(meeting, format):
    """What FFmpeg makes of a file: times, the text as written, and the text in ASS."""
    with av.open(io.BytesIO(render(meeting, format))) as container:
        assert container.format.name == {"srt": "srt", "vtt": "webvtt"}[format]
        return [
            (each.pts, each.pts + each.duration, bytes(each).decode(), cue.ass.decode())
            for each in container.demux()
            if each.size
            for cue in each.decode()
        ]


def test_txt_shows_speakers_notices_and_gaps_in_place():
    assert render(MEETING, ExportFormat.TXT).decode().splitlines() == [
        "Weekly",
        "",
        "Note: This transcript is not complete yet.",
        "Note: Two stretches have no transcript.",
        "",
        "[00:00:01] SPEAKER_00: Shall we start?",
        "[00:00:05] (Gap until 00:00:15: the audio never arrived.)",
        "[11:02:03] 감사합니다.",
        "[11:03:00] (Gap until 11:04:00: the audio could not be transcribed.)",
    ]


def test_md_shows_speakers_notices_and_gaps_in_place():
    assert render(MEETING, ExportFormat.MD).decode().strip().split("\n\n") == [
        "# Weekly",
        "> Note: This transcript is not complete yet.",
        "> Note: Two stretches have no transcript.",
        "`00:00:01` **SPEAKER_00:** Shall we start?",
        "`00:00:05` *(Gap until 00:00:15: the audio never arrived.)*",
        "`11:02:03` 감사합니다.",
        "`11:03:00` *(Gap until 11:04:00: the audio could not be transcribed.)*",
    ]


def test_json_holds_the_whole_export():
    data = render(MEETING, ExportFormat.JSON)
    assert Export.model_validate_json(data) == MEETING
    assert "감사합니다".encode() in data


@pytest.mark.parametrize(
    ("format", "first_line"),
    [("srt", "SPEAKER_00: Shall we start?"), ("vtt", "<v SPEAKER_00>Shall we start?")],
)
def test_ffmpeg_reads_subtitles_to_the_millisecond(format, first_line):
    assert [cue[:3] for cue in read_cues(MEETING, format)] == [
        (1_250, 3_000, first_line),
        (39_723_004, 39_725_500, "감사합니다."),
    ]


@seeded
@given(awkward_text, awkward_text)
def test_other_parsers_find_the_same_cues(speaker, text):
    meeting = export(segment(0, 1500, text + "a", speaker), segment(39_723_004, 39_724_000, "끝"))
    first, last = srt.parse(render(meeting, "srt").decode())
    assert (first.end.total_seconds(), last.start.total_seconds()) == (1.5, 39_723.004)
    assert (first.index, last.index, last.content) == (1, 2, "끝")
    first, last = webvtt.from_string(render(meeting, "vtt").decode())
    assert (first.end, last.start, last.text) == ("00:00:01.500", "11:02:03.004", "끝")
    assert visible(first.text) == visible(text + "a")
    assert visible(first.voice or "") == visible(speaker)


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_every_cue_has_text_and_a_length_even_if_it_is_only_a_number(format):
    meeting = export(segment(0, 0, "2"), segment(10, 20, " \n"), segment(30, 40, "3"))
    assert [cue[:3] for cue in read_cues(meeting, format)] == [(0, 1, "2"), (30, 40, "3")]


def test_a_silent_meeting_exports_in_every_format():
    texts = [render(export(), format) for format in ("txt", "md", "srt", "vtt")]
    assert texts == [b"Weekly\n", b"# Weekly\n", b"", b"WEBVTT\n\n"]
    assert all("/" in media_type(format) for format in ExportFormat)


@seeded
@given(awkward_text, awkward_text, awkward_text)
def test_text_cannot_forge_a_line_of_txt(title, speaker, text):
    output = render(export(segment(0, 1, text, speaker), title=f"a{title}"), "txt").decode()
    assert len(output.splitlines()) == 3
    assert all(line.isprintable() for line in output.splitlines())
    assert visible(output).endswith(visible(text))


@seeded
@given(awkward_text, awkward_text, awkward_text)
def test_text_stays_text_in_markdown(title, speaker, text):
    speaker = f"{speaker}한{speaker}"
    notices = [{"code": "any", "message": text}]
    meeting = export(segment(0, 1, text, speaker), title=title, notices=notices)
    page = MarkdownIt().enable(["strikethrough", "table"]).render(render(meeting, "md").decode())
    assert re.findall(r"<(\w+)", page) == ["h1", "blockquote", "p", "p", "code", "strong"]
    shown = html.unescape(re.sub("<.*?>", "", page))
    assert visible(shown) == visible(f"{title}Note:{text}00:00:00{speaker}:{text}")


@seeded
@given(awkward_text, awkward_text)
def test_text_stays_text_in_srt(speaker, text):
    meeting = export(segment(0, 1000, text + "a", speaker + "a"), segment(2000, 3000, "Next"))
    (*times_ms, written, ass), _ = read_cues(meeting, "srt")
    assert times_ms == [0, 1000]
    assert not re.search(r"-->|&#?\w+;|\{|\\(?!\u2060)", written)
    expected = f"{speaker}a:{text}a".replace("{", "\uff5b").replace("}", "\uff5d")
    assert visible(ass.split(",", 8)[8]) == visible(expected)


@seeded
@given(awkward_text, awkward_text)
def test_text_stays_text_in_vtt(speaker, text):
    meeting = export(segment(0, 1000, text + "a", "a" + speaker), segment(2000, 3000, "Next"))
    (*times_ms, written, _), _ = read_cues(meeting, "vtt")
    assert times_ms == [0, 1000]
    assert "-->" not in written
    parts = re.fullmatch("<v ([^<>]*)>([^<>]*)", written).groups()
    assert [visible(html.unescape(part)) for part in parts] == [
        visible("a" + speaker),
        visible(text + "a"),
    ]


@pytest.mark.parametrize(
    ("title", "plain", "full"),
    [
        ("Q3 follow-up", "Q3 follow-up.md", "Q3 follow-up.md"),
        ("주간 회의", "meeting.md", "주간 회의.md"),
        ('../a"; b\r\nX: \u202ec', "a b X c.md", "a b X c.md"),
        ("बजट बैठक", "meeting.md", "बजट बैठक.md"),
        ("", "meeting.md", "meeting.md"),
        ("회" * 200, "meeting.md", "회" * 60 + ".md"),
    ],
)
def test_any_title_gives_a_safe_file_name(title, plain, full):
    header = content_disposition(export(title=title), ExportFormat.MD)
    assert header.isascii()
    assert header.isprintable()
    message = Message()
    message["Content-Disposition"] = header
    assert message.get_filename() == plain
    assert unquote(header.partition("filename*=UTF-8''")[2]) == full


def item(text, **fields):
    unset = dict.fromkeys(("owner", "owner_speaker", "due"))
    return (
        {"id": 1, "text": text, "template": text, "evidence": ["1250"], "edited": False}
        | unset
        | fields
    )


def with_minutes(*actions, **fields):
    minutes = {"source": "extracts", "language": "en", "edited": False}
    minutes |= {"summary": [], "decisions": [], "actions": actions}
    return export(segment(1_250, 3_000, "I will.", "SPEAKER_00"), minutes=minutes, **fields)


def test_exports_carry_names_clock_times_and_evidence():
    run = {"run": 0, "offset_ms": 0, "duration_ms": 3_000, "open": False}
    meeting = with_minutes(
        item("Send it.", owner="Mina", due="Friday"),
        speakers=[{"id": "SPEAKER_00", "name": "Mina"}],
        runs=[run | {"started_at": "2027-01-04T00:29:59Z"}],
    )
    assert render(meeting, ExportFormat.TXT, ZoneInfo("Asia/Seoul")).decode() == (
        "Weekly\n\nRecorded 2027-01-04 09:29 KST\n\n"
        "Action items (extracts)\n- Send it. (owner: Mina; due: Friday; evidence: 00:00:01)\n\n"
        "Transcript\n\n[00:00:01 at 09:30] Mina: I will.\n"
    )
    assert b"Mina: I will." in render(meeting, ExportFormat.SRT)
    assert b"<v Mina>" in render(meeting, ExportFormat.VTT)


@seeded
@given(awkward_text)
def test_an_item_of_the_minutes_stays_text_in_markdown(text):
    page = MarkdownIt().render(render(with_minutes(item(text)), ExportFormat.MD).decode())
    [shown] = re.findall(r"<ul>\n<li>([^<]*)</li>\n</ul>", page)
    assert visible(html.unescape(shown)) == visible(f"{text} (evidence: 00:00:01)")


def read_docx(meeting):
    return docx.Document(io.BytesIO(render(meeting, ExportFormat.DOCX)))


def test_docx_has_headings_lists_names_and_gaps_in_place():
    meeting = with_minutes(
        item("Send it.", owner="Mina"),
        title=unicodedata.normalize("NFD", "주간 회의"),
        speakers=[{"id": "SPEAKER_00", "name": "Mina"}],
        gaps=[{"start_ms": 0, "end_ms": 1_000, "cause": "audio_missing"}],
    )
    paragraphs = read_docx(meeting).paragraphs
    assert [(each.style.name, each.text) for each in paragraphs] == [
        ("Title", "주간 회의"),
        ("Heading 1", "Action items (extracts)"),
        ("List Bullet", "Send it. (owner: Mina; evidence: 00:00:01)"),
        ("Heading 1", "Transcript"),
        ("Normal", "00:00:00  (Gap until 00:00:01: the audio never arrived.)"),
        ("Normal", "00:00:01  Mina: I will."),
    ]
    assert [run.style.name for run in paragraphs[-1].runs[:2]] == ["Time", "Strong"]


@pytest.mark.parametrize(
    ("language", "font"), [("ko", "Malgun Gothic"), ("en", "Malgun Gothic"), ("ja", "Yu Gothic")]
)
def test_docx_names_a_font_for_the_meetings_script_in_every_style(language, font):
    styles = read_docx(export(segment(0, 1, "a") | {"language": language})).styles.element
    fonts = list(styles.iter(qn("w:rFonts")))
    assert {each.get(qn("w:eastAsia")) for each in fonts} == {font}
    assert not any(each.get(qn("w:eastAsiaTheme")) for each in fonts)


def test_text_stays_text_in_docx():
    text = "".join(TRAPS) + "</w:t></w:r><w:fldSimple/>"
    document = read_docx(export(segment(0, 1, text, text), title=text))
    title, line = (visible(paragraph.text) for paragraph in document.paragraphs)
    assert title == visible(document.core_properties.title) == visible(text)
    assert line == visible(f"00:00:00{text}:{text}")


def test_json_keeps_control_characters_but_shows_none_to_a_terminal():
    meeting = export(segment(0, 1, "\x1b[2J \x9b2J \x7f \u202e"))
    data = render(meeting, ExportFormat.JSON)
    assert data.isascii()
    assert data.decode().replace("\n", "").isprintable()
    assert Export.model_validate_json(data) == meeting

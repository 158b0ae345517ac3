import json
from dataclasses import fields
from io import BytesIO

import fastavro
import pytest

from lastword.cli.schemas import unregistered
from lastword.schemas import codec, commands, events
from lastword.schemas.avro import schema_of
from lastword.schemas.codec import Undecodable, decode, encode, family, registered
from lastword.schemas.languages import LANGUAGES, parse_language
from lastword.schemas.message import Message

CHUNK = events.ChunkStored(meeting_id="m", run=0, seq=3, start_ms=None, end_ms=5000)


def test_every_schema_has_an_id():
    assert unregistered() == [], "run `make schemas`"


def test_an_event_is_plain_avro_in_confluents_framing():
    data = encode(CHUNK)
    schema = registered()[int.from_bytes(data[1:5])]
    assert data[0] == 0
    assert fastavro.schemaless_reader(BytesIO(data[5:]), schema) == vars(CHUNK)
    assert decode(data, events.Event) == CHUNK


@pytest.mark.parametrize(
    "data",
    [None, b"", b"secret words", b"\0\0\0\xff\xff", encode(CHUNK)[:-3]],
    ids=["none", "empty", "text", "unknown schema", "cut short"],
)
def test_other_bytes_are_undecodable_and_never_quoted(data):
    with pytest.raises(Undecodable) as caught:
        decode(data, events.Event)
    assert "secret" not in str(caught.value)


def test_a_message_of_another_kind_is_undecodable():
    with pytest.raises(Undecodable):
        decode(encode(CHUNK), commands.Command)


def test_a_field_that_an_older_writer_lacked_takes_its_default(monkeypatch):
    old = schema_of(events.Diarized)
    old["fields"] = [field for field in old["fields"] if "default" not in field]
    monkeypatch.setattr(codec, "registered", lambda: {9999: old})
    body = BytesIO()
    fastavro.schemaless_writer(body, old, {"meeting_id": "m", "at_ms": 1, "speakers": 2})
    event = decode(b"\0" + (9999).to_bytes(4) + body.getvalue(), events.Event)
    assert event == events.Diarized(meeting_id="m", at_ms=1, speakers=2)


def test_no_message_has_room_for_audio_or_words():
    """A new free-text field fails this, so that someone asks what could end up in it."""
    text = {field.name for cls in family(Message) for field in fields(cls) if field.type is str}
    assert text == {
        *("meeting_id", "job", "topic", "code", "submission"),
        *("error", "reason", "detail", "hint", "speakers_hint", "minutes_hint"),
    }
    assert '"bytes"' not in json.dumps(list(registered().values()))


def test_languages_are_whispers_own():
    from faster_whisper.tokenizer import _LANGUAGE_CODES

    assert set(_LANGUAGE_CODES) == LANGUAGES
    assert [parse_language(tag) for tag in (" KO ", "en-US", "auto", "")] == [
        "ko",
        "en",
        None,
        None,
    ]

"""Whatever was once written can still be read.

released.json holds what the registry alone cannot show: that its lines have stayed as they were,
and the words of each enumeration, which Avro sees only as strings. It is renewed at a release,
with `python -m tests.schemas.test_evolution`.
"""

import hashlib
import json
from io import BytesIO
from pathlib import Path

import fastavro
import pytest
from fastavro.read import SchemaResolutionError

from lastword.schemas.avro import schema_of
from lastword.schemas.codec import REGISTRY, registered
from tests.schemas.samples import WRITTEN, enums

RELEASED = Path(__file__).with_name("released.json")
DEEPEST = 6


def can_read(old, new):
    for depth in range(DEEPEST):
        written = BytesIO()
        fastavro.schemaless_writer(written, old, example(old, {}, depth))
        try:
            fastavro.schemaless_reader(BytesIO(written.getvalue()), old, new)
        except SchemaResolutionError:
            return False
    return True


def example(schema, named, depth):
    """Optional parts are present down to that depth, and absent below it."""
    match schema:
        case ["null", inner]:
            present = example(inner, named, depth - 1)
            return present if depth > 0 else None
        case {"type": "array", "items": items}:
            return [example(items, named, depth)]
        case {"type": "record", "name": name, "fields": fields}:
            named[name] = {it["name"]: example(it["type"], named, depth) for it in fields}
            return named[name]
    return {"long": 1, "double": 1.0, "string": "a", "boolean": True, **named}[schema]


def digest(lines):
    return hashlib.sha256("".join(REGISTRY.read_text().splitlines()[:lines]).encode()).hexdigest()


def words():
    return sorted({f"{e.__name__}.{it.value}" for cls in WRITTEN for e in enums(cls) for it in e})


def test_todays_classes_read_every_schema_that_was_ever_registered():
    current = {schema["name"]: schema for schema in map(schema_of, WRITTEN)}
    unreadable = [
        (schema_id, old["name"])
        for schema_id, old in registered().items()
        if old["name"] not in current or not can_read(old, current[old["name"]])
    ]
    assert unreadable == []


def test_no_released_schema_was_edited_or_renumbered():
    released = json.loads(RELEASED.read_text())
    assert digest(released["schemas"]) == released["sha256"]


def test_no_released_word_has_gone():
    assert set(json.loads(RELEASED.read_text())["words"]) - set(words()) == set()


def event(*fields):
    inner = {"type": "record", "name": "Window", "fields": list(fields)}
    windows = {"name": "windows", "type": ["null", {"type": "array", "items": inner}]}
    return {"type": "record", "name": "Event", "fields": [windows]}


END = {"name": "end_ms", "type": ["null", "long"]}


@pytest.mark.parametrize(
    ("fields", "is_safe"),
    [
        pytest.param([END, {"name": "run", "type": "long", "default": 0}], True, id="default"),
        pytest.param([], True, id="field dropped"),
        pytest.param([END, {"name": "run", "type": "long"}], False, id="no default"),
        pytest.param([END | {"name": "stop_ms"}], False, id="renamed"),
        pytest.param([END | {"type": ["null", "string"]}], False, id="other type"),
        pytest.param([END | {"type": "long"}], False, id="no longer optional"),
    ],
)
def test_the_check_tells_a_safe_change_from_one_that_is_not(fields, is_safe):
    assert can_read(event(END), event(*fields)) == is_safe


if __name__ == "__main__":
    released = {"schemas": len(registered()), "sha256": digest(len(registered())), "words": words()}
    RELEASED.write_text(json.dumps(released, indent=2) + "\n")

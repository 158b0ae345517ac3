"""Records to bytes and back, in Confluent's framing: a zero byte, a schema id, Avro.

A schema's id is its line number in `registry.jsonl`. That file only grows, so whatever was once
written can always be read. `make schemas` appends the schemas that have changed.
"""

import json
import struct
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

import fastavro
from pydantic import TypeAdapter

from lastword.schemas.avro import schema_of

T = TypeVar("T")

REGISTRY = Path(__file__).with_name("registry.jsonl")
_FRAME = struct.Struct(">BI")
NEWER_IDS = 1000  # So many after the last known one are a later version's. Beyond them is garbage.


class Undecodable(Exception):
    pass


class NewerSchema(Exception):
    """Not Undecodable, since the record must be left for a process that can read it."""


@cache
def registered() -> dict[int, Any]:
    lines = REGISTRY.read_text("utf-8").splitlines()
    return {schema_id: json.loads(line) for schema_id, line in enumerate(lines, 1)}


def family(base: type[T]) -> list[type[T]]:
    """A class and all that descends from it."""
    return [base, *(cls for child in base.__subclasses__() for cls in family(child))]


def encode(value: object) -> bytes:
    cls: type = type(value)
    schema_id, adapter = _writer(cls)
    out = BytesIO()
    out.write(_FRAME.pack(0, schema_id))
    fastavro.schemaless_writer(out, _parsed(schema_id), adapter.dump_python(value, mode="json"))
    return out.getvalue()


def decode(data: bytes | None, expected: type[T]) -> T:
    """Read an `expected`, or a subclass. A field that its writer lacked takes its default."""
    try:
        stream = BytesIO(data or b"")
        magic, schema_id = _FRAME.unpack(stream.read(_FRAME.size))
        if magic:
            raise ValueError("not Confluent's framing")
        if 0 < schema_id - max(registered()) <= NEWER_IDS:
            raise NewerSchema(f"A newer Lastword wrote a record, with schema {schema_id}: upgrade.")
        fields = fastavro.schemaless_reader(stream, _parsed(schema_id))
        value: T = _reader(schema_id, expected).validate_python(fields)  # type: ignore[arg-type]
    except NewerSchema:
        raise
    except Exception as error:
        # The cause stays out of the message, since it would quote the bytes.
        raise Undecodable(f"not a known {expected.__name__} ({type(error).__name__})") from None
    return value


@cache
def _parsed(schema_id: int) -> Any:
    return fastavro.parse_schema(registered()[schema_id])


@cache
def _writer(cls: type) -> tuple[int, TypeAdapter[Any]]:
    current = schema_of(cls)
    for schema_id, schema in registered().items():
        if schema == current:
            return schema_id, TypeAdapter(cls)
    raise LookupError(f"{cls.__name__} has changed: run `make schemas`")


@cache
def _reader(schema_id: int, expected: type[Any]) -> TypeAdapter[Any]:
    by_name = {f"lastword.{cls.__name__}": cls for cls in family(expected)}
    return TypeAdapter(by_name[registered()[schema_id]["name"]])

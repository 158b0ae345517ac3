"""Avro schemas, derived from dataclasses so that each field is declared once."""

import dataclasses
from enum import Enum
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

_PRIMITIVES = {NoneType: "null", bool: "boolean", int: "long", float: "double", str: "string"}


def schema_of(annotation: Any, defined: set[type] | None = None) -> Any:
    defined = set() if defined is None else defined
    if annotation in _PRIMITIVES:
        return _PRIMITIVES[annotation]
    if get_origin(annotation) in (list, tuple):
        return {"type": "array", "items": schema_of(get_args(annotation)[0], defined)}
    if get_origin(annotation) is UnionType:
        (optional,) = set(get_args(annotation)) - {NoneType}
        return ["null", schema_of(optional, defined)]
    if issubclass(annotation, Enum):
        return "string"  # An Avro enum would need a new schema for each new word.

    name = f"lastword.{annotation.__name__}"
    if annotation in defined:
        return name
    defined.add(annotation)
    hints = get_type_hints(annotation)
    return {
        "type": "record",
        "name": name,
        "fields": [
            {"name": field.name, "type": schema_of(hints[field.name], defined), **_default(field)}
            for field in dataclasses.fields(annotation)
        ],
    }


def _default(field: dataclasses.Field[Any]) -> dict[str, Any]:
    if field.default_factory is list:
        return {"default": []}
    return {} if field.default is dataclasses.MISSING else {"default": field.default}

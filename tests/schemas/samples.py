"""A value of any type that Kafka carries."""

from dataclasses import is_dataclass
from enum import Enum
from types import UnionType
from typing import get_args, get_origin, get_type_hints

from lastword.schemas.avro import schema_of
from lastword.schemas.codec import family, registered
from lastword.schemas.message import Message
from lastword.streams.meeting import Meeting

WRITTEN = [cls for cls in [*family(Message), Meeting] if schema_of(cls) in registered().values()]


def sample(annotation):
    if (container := get_origin(annotation)) in (list, tuple):
        return container([sample(get_args(annotation)[0])])
    if container is UnionType:
        return sample(get_args(annotation)[0])
    if is_dataclass(annotation):
        return annotation(**{name: sample(it) for name, it in get_type_hints(annotation).items()})
    if issubclass(annotation, Enum):
        return next(iter(annotation))
    return {int: 1, float: 1.5, str: "a", bool: True}[annotation]


def enums(annotation):
    """Every enumeration inside it."""
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return {annotation}
    inner = (
        get_type_hints(annotation).values() if is_dataclass(annotation) else get_args(annotation)
    )
    return set().union(*map(enums, inner))

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, kw_only_default=True)
def record(cls: type[T]) -> type[T]:
    """Declare an immutable record. Its fields are also its Avro schema: see `avro.py`."""
    return dataclass(frozen=True, kw_only=True)(cls)


@record
class Message:
    """Anything in Kafka. A log cannot forget, so no message holds audio or words."""

    meeting_id: str

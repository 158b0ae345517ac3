"""`python -m lastword.cli.schemas` gives an id to each schema that has none yet."""

import json
from typing import Any

from lastword.schemas import commands, events
from lastword.schemas.avro import schema_of
from lastword.schemas.codec import REGISTRY, family, registered
from lastword.schemas.message import Message
from lastword.streams.meeting import Meeting

_ABSTRACT = (Message, events.Event, events.JobReport, commands.Command)


def unregistered() -> list[Any]:
    schemas = [schema_of(cls) for cls in [*family(Message), Meeting] if cls not in _ABSTRACT]
    return [schema for schema in schemas if schema not in registered().values()]


if __name__ == "__main__":
    with REGISTRY.open("a", encoding="utf-8") as registry:
        registry.writelines(json.dumps(schema) + "\n" for schema in unregistered())

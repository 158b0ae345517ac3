"""Merges items that say the same thing."""

import re
from collections.abc import Iterable
from dataclasses import replace

from lastword.schemas.minutes import Item


def without_repeats(items: Iterable[Item]) -> list[Item]:
    """An item that comes up again stands once, with all their evidence."""
    merged: dict[tuple[str | None, ...], tuple[Item, dict[str, None]]] = {}
    for item in items:
        key = (item.owner, item.due, *re.findall(r"\w+", item.text.casefold()))
        merged.setdefault(key, (item, {}))[1].update(dict.fromkeys(item.evidence))
    return [replace(item, evidence=list(evidence)) for item, evidence in merged.values()]

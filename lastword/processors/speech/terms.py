"""Fits a vocabulary to what another server will read."""

from collections.abc import Sequence
from itertools import accumulate, takewhile


def first_terms(terms: Sequence[str], max_bytes: int) -> list[str]:
    """As many as fit, with room to quote and part them."""
    sizes = accumulate(len(term.encode()) + 4 for term in terms)
    return list(terms[: sum(1 for _ in takewhile(lambda size: size <= max_bytes, sizes))])

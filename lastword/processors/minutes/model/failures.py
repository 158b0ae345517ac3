"""Sorts a server's errors: quota first, then outage, then the rest."""

import re
from collections.abc import Iterator

from lastword.processors.minutes.terms import BadAnswer, ModelFailure, ModelUnreachable, OutOfQuota


class TooLong(BadAnswer):
    """The part or its answer did not fit. A smaller part may."""


class Rejected(BadAnswer):
    """The server dislikes the request. A plainer one may do."""


_SPENT = re.compile(
    r"insufficient_quota|billing_(error|hard_limit|not_active)"  # OpenAI, Anthropic
    r"|credit[ _]balance|credits are depleted|(spend|usage)[ _]limit"  # Those, Gemini, Ollama
    r"|per[ _]?day|\blimit: 0\b"  # A daily allowance outlasts our wait; one of 0 never refills.
)
# Gemini says this of its per-minute limits too, and only the details tell them apart.
_OVER_QUOTA = re.compile(r"exceeded your current quota|quota[ _]exceeded")
_REFILLS_SOON = re.compile(r"per[ _]?min|retry in \d|retryinfo")
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|(prompt|input) (is )?too long|maximum model length"
    r"|exceeds the maximum number of tokens"
    r"|request too large"  # OpenAI's 429 for a request that exceeds a whole minute's tokens.
)
_BUSY = re.compile(r"overloaded|rate[ _]limit")
_WRONG_KEY = re.compile(r"api[ _]key")  # Gemini answers 400 to one.
# Some servers quote the request back, and a meeting may well discuss a credit balance.
_ECHOES = ("input", "messages", "failed_generation")


def classify(status: int, body: object) -> ModelFailure:
    said = complaint(body)
    http = f"(HTTP {status})"
    over_quota = _OVER_QUOTA.search(said) and not _REFILLS_SOON.search(said)
    if status == 402 or _SPENT.search(said) or over_quota:
        return OutOfQuota(
            f"The model's account is out of quota or credit {http}: "
            "add credit or wait for the quota to reset, then regenerate."
        )
    if status == 413 or (status < 500 and _TOO_LONG.search(said)):
        return TooLong(
            f"Even the smallest part is too long for the model {http}: "
            "give it a larger context, or lower LASTWORD_LLM_CONTEXT_TOKENS to match."
        )
    if status == 429:
        return ModelUnreachable(f"The model server is limiting the rate of requests {http}.")
    if status == 408 or status >= 500 or _BUSY.search(said):
        return ModelUnreachable(f"The model server is overloaded or failing {http}: see its log.")
    if status in (401, 403) or _WRONG_KEY.search(said):
        return BadAnswer(f"The model server refused the key {http}: check LASTWORD_LLM_KEY.")
    if status in (400, 422):
        return Rejected(
            f"The model server rejected the request {http}: "
            "check that LASTWORD_LLM_MODEL names a chat model that it serves."
        )
    return BadAnswer(
        f"The model server did not serve the request {http}: "
        "check LASTWORD_LLM_MODEL, and that LASTWORD_LLM_URL ends in /v1."
    )


def complaint(body: object) -> str:
    """All that an error body says, whatever its shape. For matching, never for showing."""
    return " ".join(_strings(body)).lower()


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each)
    elif isinstance(value, dict):
        yield from _strings([each for key, each in value.items() if key not in _ECHOES])

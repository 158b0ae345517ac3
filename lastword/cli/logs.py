"""How a role logs: one JSON object to a line, with no words and no secrets in it."""

import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

# During an outage these repeat themselves many times a second, and would push all else out.
REPETITIVE = ("aiokafka", "psycopg", "lastword.storage.kafka")
QUIET_S = 10

FIELDS = ("meeting_id", "job", "attempt")
HIDDEN = "***"
_MEETING_ID = re.compile(r"(?<![\w-])[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_URL_SECRETS = re.compile(r"(?<=://)[^\s/]+(?=@)|(?<=\?)[^\s\"']+|(?<=password=)\S+")

log = logging.getLogger(__name__)


class JsonLines(logging.Formatter):
    """An exception's message can quote anything, so only its type and its frames are written.

    One of Lastword's own that is passed as an argument is kept: its message was written for this.
    """

    def __init__(self, role: str, secrets: Iterable[str] = ()) -> None:
        super().__init__()
        self._role, self._secrets = role, list(secrets)

    def format(self, record: logging.LogRecord) -> str:
        errors = list(_chain(record.exc_info[1] if record.exc_info else None))
        message = self._message(record, errors)
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "role": self._role,
            "logger": record.name,
            "message": message,
        }
        if record.name.startswith(("lastword", "uvicorn")) and (id := _MEETING_ID.search(message)):
            line["meeting_id"] = id[0]
        line |= {name: getattr(record, name) for name in FIELDS if hasattr(record, name)}
        if errors:
            line["error"] = " from ".join(type(error).__name__ for error in errors)
            line["stack"] = [frame for error in reversed(errors) for frame in _frames(error)]
        return json.dumps(line, default=str)

    def _message(self, record: logging.LogRecord, errors: list[BaseException]) -> str:
        arguments = record.args
        if isinstance(arguments, tuple):
            arguments = tuple(map(_unquoting, arguments))
        message = str(_unquoting(record.msg))
        with suppress(TypeError, ValueError):  # Or logging would print the arguments as they are.
            message = message % arguments if arguments else message
        for error in errors:  # Libraries also paste the exception into their text.
            for quote in filter(None, (repr(error), str(error))):
                whole = rf"(?<![\w-]){re.escape(quote)}(?![\w-])"
                message = re.sub(whole, type(error).__name__, message)
        if errors:
            message = message.partition("\n")[0]
        for secret in self._secrets:
            message = message.replace(secret, HIDDEN)
        return _URL_SECRETS.sub(HIDDEN, message).strip()


def log_to_stderr(role: str, secrets: Iterable[str] = ()) -> None:
    last_heard: dict[str, float] = {}

    def is_news(record: logging.LogRecord) -> bool:
        if not record.name.startswith(REPETITIVE):
            return True
        if record.created - last_heard.get(record.name, 0) < QUIET_S:
            return False
        last_heard[record.name] = record.created
        return True

    handler = logging.StreamHandler()
    handler.addFilter(is_news)
    handler.setFormatter(JsonLines(role, secrets))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.getLogger("httpx").setLevel(logging.WARNING)  # A webhook's path may be a secret.
    logging.captureWarnings(True)
    # Python's own hooks would print the exception's message.
    sys.excepthook = lambda _, error, __: log.critical("the process failed", exc_info=error)
    threading.excepthook = lambda it: log.critical("a thread failed", exc_info=it.exc_value)
    sys.unraisablehook = lambda it: log.error("a clean-up failed", exc_info=it.exc_value)


def readable(line: str) -> str:
    """A line of any child's log, as a person would like it."""
    with suppress(ValueError, KeyError, TypeError, IndexError):
        entry = json.loads(line)
        line = str(entry["message"])
        line += f": {entry['error']}"
        line += f" at {entry['stack'][-1]}"
    return line


def _unquoting(value: object) -> object:
    if isinstance(value, BaseException) and not type(value).__module__.startswith("lastword."):
        return type(value).__name__
    return value


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen: list[BaseException] = []
    while error is not None and error not in seen:
        seen.append(error)
        yield error
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _frames(error: BaseException) -> Iterator[str]:
    for frame, number in traceback.walk_tb(error.__traceback__):
        yield f"{frame.f_globals.get('__name__')}:{number} in {frame.f_code.co_name}"

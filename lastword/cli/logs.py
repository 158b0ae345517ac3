"""How a role logs."""

import logging

# During an outage these repeat themselves many times a second, and would push all else out.
REPETITIVE = ("aiokafka", "psycopg", "lastword.storage.kafka")
QUIET_S = 10


def log_to_stderr() -> None:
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
    layout = "%(asctime)s %(levelname)s %(name)s %(message)s"
    logging.basicConfig(level=logging.INFO, format=layout, handlers=[handler])

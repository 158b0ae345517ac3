import json
import subprocess
import sys

import pytest

from lastword.cli.logs import readable

MEETING = "0b0e4a52-7c55-4f0e-9d6c-3f1a2b3c4d5e"
SCRIPT = f"""
import asyncio, logging, threading
from lastword.cli.logs import log_to_stderr
from lastword.storage.errors import Unavailable

log_to_stderr("recogniser", ["SECRET-token"])
log, library = logging.getLogger("lastword.test"), logging.getLogger("library")

def fail():
    try:
        raise KeyError("SECRET words")
    except KeyError as error:
        raise ValueError("SECRET 'words'\\nand more SECRET words") from error

async def task():
    fail()

async def abandon():
    asyncio.create_task(task())
    await asyncio.sleep(0)

try:
    fail()
except ValueError as error:
    log.exception("job failed", extra={{"meeting_id": "m", "job": "seal", "attempt": 2}})
    library.warning("retrying after %r", error)
    library.error(f"crashed: {{error}}", exc_info=True)
    library.error(error)
    library.error("%d is malformed", "SECRET")
log.warning("{MEETING} waits: %s", Unavailable("kafka", "Kafka cannot be reached."))
library.info("postgresql://u:SECRET@db/x, http://h/?token=SECRET, password=SECRET, SECRET-token")
thread = threading.Thread(target=fail)
thread.start()
thread.join()
asyncio.run(abandon())
fail()
"""


@pytest.fixture(scope="module")
def log():
    return subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True).stderr


def test_no_exception_message_and_no_secret_reaches_a_log(log):
    assert len([json.loads(line) for line in log.splitlines()]) == 10
    assert "SECRET" not in log


def test_the_meeting_is_a_field(log):
    failed, waits = [line for line in map(json.loads, log.splitlines()) if "meeting_id" in line]
    assert (failed["meeting_id"], failed["job"], failed["attempt"]) == ("m", "seal", 2)
    assert (waits["meeting_id"], waits["role"]) == (MEETING, "recogniser")
    assert waits["message"].endswith("waits: Kafka cannot be reached.")


def test_the_last_line_of_a_failed_process_can_be_read(log):
    last = readable(log.splitlines()[-1])
    assert last.startswith("the process failed: ValueError from KeyError at __main__:")
    assert [readable(line) for line in ("plain", "7", "[]")] == ["plain", "7", "[]"]

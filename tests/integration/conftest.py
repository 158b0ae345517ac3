import psycopg
import pytest

from tests.integration.saboteur import Saboteur

IMPATIENT = {
    "window_s": 4,
    "window_retry_s": (0.5, 0.5),
    "error_retry_s": (0.1, 0.1),
    "flush_grace_s": 0.3,
    "finish_wait_s": 60,
    "dead_worker_s": 4,
    "max_meeting_s": 7200,
    "max_upload_bytes": 2_000_000,
    "max_chunk_bytes": 100_000,
}


@pytest.fixture(scope="session")
def deaf_stack(install):
    """Everything is real but the recogniser, which each test brings."""
    with install(["gateway", "stream", "uploads", "housekeeping", "minutes"], **IMPATIENT) as stack:
        stack.wait_until_listening()
        yield stack


@pytest.fixture
def recogniser(deaf_stack):
    with Saboteur().working(deaf_stack.settings) as saboteur:
        yield saboteur


@pytest.fixture
def database(deaf_stack):
    with psycopg.connect(
        deaf_stack.settings.database_url.get_secret_value(), autocommit=True
    ) as db:
        yield db

"""One real Kafka and one real PostgreSQL serve all tests, each installation in its own corner."""

import os
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from lastword.cli.stack import ALL_ROLES, Stack
from lastword.schemas.settings import Settings
from tests.api import Api
from tests.s3_server import WEED, s3_server
from tests.servers import running_servers

WHISPER = "openai/whisper-base"
SHARES_WITH = {"storage": "deployment"}  # One S3 server, which is slow to start.

# Whatever else is set belongs to the developer's own installation, which tests must not reach.
for name in [name for name in os.environ if name.startswith("LASTWORD_")]:
    if name not in ("LASTWORD_CACHE_DIR", "LASTWORD_SPEAKER_MODEL", "LASTWORD_TEST_CORPUS"):
        del os.environ[name]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share installations and models, so they run in one process."""
    for item in items:
        folder = item.path.parent.name
        item.add_marker(pytest.mark.xdist_group(SHARES_WITH.get(folder, folder)))


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with running_servers(tmp_path_factory.mktemp("servers")) as servers:
        yield servers


@pytest.fixture(scope="session")
def s3_url(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3"), WEED) as url:
        yield url


@pytest.fixture(scope="session")
def install(servers, tmp_path_factory):
    """`with install(roles, **settings) as stack`: an installation with its own topics and data."""

    @contextmanager
    def install(roles=ALL_ROLES, **settings):
        name = f"test_{uuid4().hex[:8]}"
        server_url = servers.settings.database_url.get_secret_value()
        with psycopg.connect(server_url, autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        defaults = {
            "data_dir": tmp_path_factory.mktemp("data"),
            "port": 0,
            "kafka_servers": servers.settings.kafka_servers,
            "kafka_prefix": f"{name}.",
            "kafka_partitions": 2,
            "database_url": make_conninfo(server_url, dbname=name),
            "whisper_model": WHISPER,
            "diarizer": "none",
        }
        with Stack(Settings(**defaults | settings), roles) as stack, Api(stack.address) as api:
            stack.api = api
            yield stack

    return install


@pytest.fixture
def corpus():
    """Real recordings, which are not ours to publish. docs/testing.md has the folder's layout."""
    if not os.environ.get("LASTWORD_TEST_CORPUS"):
        pytest.skip("LASTWORD_TEST_CORPUS names no folder of real recordings")
    return Path(os.environ["LASTWORD_TEST_CORPUS"])

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lastword.cli.stack import StackError
from lastword.cli.stack.jars import Jar, fetch_jars

CONTENT = b"the makers' own bytes"
JAR = Jar(hashlib.sha256(CONTENT).hexdigest(), len(CONTENT), "org.example:broker:1.0")


@pytest.fixture
def published(tmp_path):
    path = tmp_path / "repository/org/example/broker/1.0/broker-1.0.jar"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    return path


@pytest.fixture
def fetch(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/repository"
        yield lambda: fetch_jars([JAR], tmp_path / "cache", url)[0]
        server.shutdown()


def test_a_jar_is_downloaded_once(fetch, published):
    fetch()
    published.unlink()
    assert fetch().read_bytes() == CONTENT


def test_a_jar_that_changed_in_the_cache_is_downloaded_again(fetch, published):
    fetch().write_bytes(CONTENT.upper())
    assert fetch().read_bytes() == CONTENT


@pytest.mark.parametrize("served", [CONTENT.upper(), CONTENT[:-1], CONTENT + b"!", b""])
def test_other_bytes_than_the_pinned_are_refused_and_not_kept(fetch, published, served, tmp_path):
    published.write_bytes(served)
    with pytest.raises(StackError, match=r"org\.example:broker:1\.0 .* pinned SHA-256"):
        fetch()
    assert list((tmp_path / "cache/jars").iterdir()) == []


def test_a_failed_download_is_one_line_with_the_fix(fetch):
    with pytest.raises(StackError, match=r"\A.*404.*LASTWORD_KAFKA_SERVERS.*\Z"):
        fetch()

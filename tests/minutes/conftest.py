import pytest

from tests.chat_server import ChatServer


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running

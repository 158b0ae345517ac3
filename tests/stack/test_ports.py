import socket

import pytest

from lastword.cli.stack import StackError
from lastword.cli.stack.ports import Ports
from lastword.schemas.settings import Settings


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


def with_default_port(port):
    return Settings.model_construct(_fields_set=set(), port=port)


def test_the_default_port_gives_way_when_it_is_taken(tmp_path, taken_port):
    with Ports(tmp_path) as ports:
        assert ports.for_gateway(with_default_port(taken_port)) != taken_port


def test_a_port_that_was_asked_for_and_is_taken_is_an_error(tmp_path, taken_port):
    with Ports(tmp_path) as ports, pytest.raises(StackError, match=f":{taken_port} .*--port"):
        ports.for_gateway(Settings(port=taken_port))


def test_two_stacks_that_start_together_get_different_ports(tmp_path):
    with Ports(tmp_path) as second:
        with Ports(tmp_path) as first:
            settings = with_default_port(first.any_free())
            assert second.for_gateway(settings) != settings.port
        assert second.for_gateway(settings) == settings.port

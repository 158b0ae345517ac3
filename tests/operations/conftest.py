import pytest

from lastword.storage.services import connect
from tests.integration.conftest import IMPATIENT


@pytest.fixture(scope="module")
def stack(install):
    """Each test brings the recogniser that it needs."""
    settings = IMPATIENT | {"sweep_s": 0.5, "finish_wait_s": 4}
    with install(["gateway", "stream", "housekeeping", "minutes"], **settings) as stack:
        stack.wait_until_listening()
        yield stack


@pytest.fixture(scope="module")
def bare(install):
    """The services of an installation in which no process runs."""
    with install([]) as stack, connect(stack.settings) as services:
        yield services

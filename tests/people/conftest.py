import pytest


@pytest.fixture(scope="session")
def stack(install):
    """With a gateway alone, nothing changes unless a call changes it."""
    with install(["gateway"], pyannoteai_webhook_secret="unknown-to-callers") as stack:
        stack.wait_until_listening()
        yield stack

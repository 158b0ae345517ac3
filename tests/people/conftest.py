import pytest


@pytest.fixture(scope="session")
def stack(install):
    """With a gateway alone, nothing changes unless a call changes it."""
    secrets = {"pyannoteai_webhook_secret": "unknown-to-callers", "metrics_token": "for-prometheus"}
    with install(["gateway"], **secrets) as stack:
        stack.wait_until_listening()
        yield stack

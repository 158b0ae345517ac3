"""The real provider, in a process of its own: Django starts once, and not beside Playwright."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.people.provider import running


@contextmanager
def provider_process(folder, gateway_url):
    """Its `issuer`, and the user names of a `member` of the team and of an `outsider`."""
    command = [sys.executable, "-m", __name__, folder, f"{gateway_url}/api/sign-in/oidc/callback"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as process:
        yield json.loads(process.stdout.readline())


if __name__ == "__main__":
    with running(Path(sys.argv[1]), sys.argv[2]) as provider:
        member = provider.add(name="Member", email="member@example.com", email_verified=True)
        outsider = provider.add(email="outsider@example.org", email_verified=True)
        about = {"issuer": provider.issuer, "member": member, "outsider": outsider}
        print(json.dumps(about), flush=True)
        sys.stdin.read()

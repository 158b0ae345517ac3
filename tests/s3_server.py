"""A real S3 server: SeaweedFS as the Compose file runs it, or moto where it is not installed."""

import os
import shutil
import sys
from contextlib import ExitStack, contextmanager, suppress

from lastword.cli.stack.child import Program
from lastword.cli.stack.ports import LOOPBACK, Ports
from lastword.cli.stack.supervisor import Supervisor
from lastword.schemas.settings import Settings
from lastword.storage.errors import Unavailable
from lastword.storage.objects.s3 import S3Store
from tests.deployment import compose

WEED = shutil.which("weed")
_SERVICE = compose.services()["s3"]
# With these, boto3 looks nowhere else: not in the developer's files, nor for a cloud's metadata.
ACCOUNT = {
    **_SERVICE["environment"],
    **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"], os.devnull),
    "AWS_EC2_METADATA_DISABLED": "true",
}


def use_test_account(monkeypatch):
    for name in list(os.environ):
        if name.startswith("AWS_"):
            monkeypatch.delenv(name)
    for name, value in (ACCOUNT | {"no_proxy": LOOPBACK}).items():
        monkeypatch.setenv(name, value)


@contextmanager
def s3_server(folder):
    """Yields its URL. `use_test_account` comes first."""
    with ExitStack() as cleanup:
        ports = cleanup.enter_context(Ports(Settings().cache_dir))
        supervisor = Supervisor(folder, folder)
        cleanup.callback(supervisor.drain, [])
        port = ports.any_free()
        moto = [sys.executable, "-m", "moto.server", "--host", LOOPBACK, "--port", str(port)]
        command = _seaweedfs(port, ports) if WEED else moto
        supervisor.start(Program("s3", command, os.environ | {"HOME": str(folder)}, folder))
        url = f"http://{LOOPBACK}:{port}"
        store = S3Store("trial", "", url)

        def takes_writes():
            """For its first 15 s SeaweedFS takes one write, and keeps the next waiting."""
            with suppress(Unavailable):
                store.create()
                store.put("first", b"1")
                store.put("second", b"2")
                return True
            return False

        supervisor.wait_until(takes_writes, "s3", 120)
        yield url


def _seaweedfs(port, ports):
    """The last of a repeated flag counts, so these move it from its container to this machine."""
    others = ["s3.port.grpc"]
    others += [f"{p}.port{kind}" for p in ("master", "volume", "filer") for kind in ("", ".grpc")]
    return [
        WEED,
        *_SERVICE["command"],
        *("-dir=.", f"-s3.ip.bind={LOOPBACK}", f"-s3.port={port}"),
        *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
        *(f"-{name}={ports.any_free()}" for name in others),
    ]

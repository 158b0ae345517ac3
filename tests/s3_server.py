"""A real S3 server: SeaweedFS as the Compose file runs it, or moto where it is not installed."""

import os
import shutil
import socket
import sys
from contextlib import ExitStack, contextmanager, suppress

from lastword.cli.stack.child import Program
from lastword.cli.stack.ports import LOOPBACK, Ports
from lastword.cli.stack.supervisor import Supervisor
from lastword.schemas.settings import Settings
from lastword.storage.errors import Unavailable
from lastword.storage.objects.s3 import S3Store
from tests.deployment import compose
from tests.waiting import eventually

START_S = 120
WEED = shutil.which("weed")
SERVICE = compose.services()["s3"]
# With these, boto3 looks nowhere else: not in the developer's files, nor for a cloud's metadata.
ACCOUNT = {
    **{name: it for name, it in SERVICE["environment"].items() if name.startswith("AWS_")},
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
def s3_server(folder, weed=None):
    """Yields the URL of moto, or of SeaweedFS if its program is given."""
    with ExitStack() as cleanup:
        ports = cleanup.enter_context(Ports(Settings().cache_dir))
        supervisor = Supervisor(folder, folder)
        cleanup.callback(supervisor.drain, [])
        port = ports.any_free()
        moto = [sys.executable, "-m", "moto.server", "--host", LOOPBACK, "--port", str(port)]
        command = [weed, *_seaweedfs(port, ports)] if weed else moto
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        supervisor.start(Program("s3", command, environment | SERVICE["environment"], folder))

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex((LOOPBACK, port)) == 0

        supervisor.wait_until(listens, "s3", START_S)
        yield f"http://{LOOPBACK}:{port}"


def wait_for_writes(url):
    """For its first 15 s SeaweedFS takes one write, and keeps the next waiting."""
    store = S3Store("trial", "", url)

    def takes_two():
        with suppress(Unavailable):
            store.create()
            store.put("first", b"1")
            store.put("second", b"2")
            return True
        return False

    eventually(takes_two, START_S)


def _seaweedfs(port, ports):
    """The last of a repeated flag counts, so these move it from its container to this machine."""
    others = ["s3.port.grpc"]
    others += [f"{p}.port{kind}" for p in ("master", "volume", "filer") for kind in ("", ".grpc")]
    return [
        *SERVICE["command"],
        *("-dir=.", f"-s3.ip.bind={LOOPBACK}", f"-s3.port={port}"),
        *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
        *(f"-{name}={ports.any_free()}" for name in others),
    ]

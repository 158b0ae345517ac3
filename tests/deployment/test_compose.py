"""What the Compose file promises. test_site.py runs what it says."""

import json
import os
import shutil
import subprocess

import pytest

from lastword.cli.run import Role
from lastword.cli.settings_errors import variable
from lastword.cli.stack.jars import pinned_jars
from lastword.schemas.settings import Settings
from tests.deployment import compose

needs_compose = pytest.mark.skipif(
    not shutil.which("docker-compose"), reason="docker-compose is not on PATH"
)


@pytest.fixture
def config(tmp_path):
    """Compose's own reading, in a folder that holds no .env of the developer's."""

    def config(secrets, *options):
        (tmp_path / ".env").write_text("".join(f"{k}={v}\n" for k, v in secrets.items()))
        files = ["--project-directory", tmp_path, "--file", compose.FILE, *options]
        return subprocess.run(
            ["docker-compose", *files, "config", "--format", "json"],
            env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
            capture_output=True,
            text=True,
        )

    return config


def test_every_role_runs_with_settings_that_exist():
    roles = compose.roles()
    assert roles.keys() == set(Role)
    for name, service in roles.items():
        probed = [] if name == Role.GATEWAY else ["--health-port", "8700"]
        assert service["command"] == ["run", *Role(name).arguments, *probed]
        ours = {name for name in service["environment"] if name.startswith("LASTWORD_")}
        assert ours <= set(map(variable, Settings.model_fields))


def test_only_the_page_and_kafka_ui_are_published_and_on_loopback():
    published = {name: it["ports"] for name, it in compose.services().items() if "ports" in it}
    assert published == {"gateway": ["127.0.0.1:8700:8700"], "kafka-ui": ["127.0.0.1:8080:8080"]}


def test_no_password_has_a_default():
    for service in compose.services().values():
        for name, value in service["environment"].items():
            if name.endswith(("PASSWORD", "TOKEN", "SECRET", "_KEY")):
                assert value in compose.SECRETS.values(), name


def test_its_kafka_is_the_version_that_the_tests_run():
    version = compose.services()["kafka-1"]["image"].partition(":")[2]
    assert f"org.apache.kafka:kafka-server:{version}" in {jar.coordinates for jar in pinned_jars()}


@needs_compose
def test_compose_reads_the_file_as_the_tests_do_and_passes_env_on(config):
    dot_env = compose.SECRETS | {"LASTWORD_WINDOW_S": "30"}
    result = config(dot_env, "--profile", "ollama")
    assert (result.returncode, result.stderr) == (0, "")
    theirs = json.loads(result.stdout)["services"]
    assert theirs.keys() == compose.services().keys()
    for name, ours in compose.services().items():
        passed_on = dot_env if "env_file" in ours else {}
        assert theirs[name].get("command") == ours.get("command")
        assert theirs[name].get("environment", {}) == passed_on | ours["environment"]


@needs_compose
@pytest.mark.parametrize("missing", compose.SECRETS)
def test_it_does_not_start_without_each_password(config, missing):
    result = config(compose.SECRETS | {missing: ""})
    assert result.returncode
    assert missing in result.stderr


@needs_compose
def test_the_gpu_file_changes_only_the_recogniser(config):
    result = config(compose.SECRETS, "--file", compose.ROOT / "deploy/compose/cuda.yml")
    services = json.loads(result.stdout)["services"]
    assert [name for name, it in services.items() if "cuda" in it["image"]] == ["recogniser"]

"""The chart is rendered and read. No cluster has run it."""

import shutil
import subprocess
from typing import get_args

import pytest
import yaml
from pydantic import SecretStr

from lastword.cli.run import Role
from lastword.cli.settings_errors import variable
from lastword.gateway import server
from lastword.processors import loop
from lastword.schemas.settings import Settings
from tests.deployment.compose import ROOT

CHART = ROOT / "deploy/helm"
EXAMPLE = ("--values", CHART / "example.yaml")
LEAST = ("--set", "image.repository=lastword,existingSecret=s,kafka.servers=k:9092,s3.bucket=b")

needs_helm = pytest.mark.skipif(not shutil.which("helm"), reason="helm is not on PATH")


def helm(*arguments):
    return subprocess.run(["helm", *arguments], capture_output=True, text=True)


def render(*options):
    """The objects by kind and component."""
    result = helm("template", "meet", CHART, *options)
    assert result.returncode == 0, result.stderr
    return {
        (it["kind"], it["metadata"]["labels"]["app.kubernetes.io/component"]): it
        for it in yaml.safe_load_all(result.stdout)
    }


def pod_of(workload):
    pod = workload["spec"]["template"]["spec"]
    [container] = pod["containers"]
    return pod, container, {it["name"]: it["value"] for it in container["env"]}


def test_the_values_name_every_role():
    assert set(yaml.safe_load((CHART / "values.yaml").read_text())["roles"]) == set(Role)


@needs_helm
@pytest.mark.parametrize("options", [(), LEAST, EXAMPLE], ids=["bare", "least", "example"])
def test_lint(options):
    result = helm("lint", "--strict", CHART, *options)
    assert result.returncode == 0, result.stdout


@needs_helm
def test_every_role_has_its_command_probes_a_budget_and_time_to_drain():
    objects = render(*LEAST)
    assert {name for kind, name in objects if kind == "Deployment"} == set(Role)
    for role in Role:
        pod, container, _ = pod_of(deployment := objects["Deployment", role])
        probed = [] if role is Role.GATEWAY else ["--health-port", "8700"]
        assert container["args"] == ["run", *role.arguments, *probed]
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert container[probe]["httpGet"] == {"path": "/healthz", "port": "http"}
        assert pod["terminationGracePeriodSeconds"] > 5 + 2 * max(server.DRAIN_S, loop.DRAIN_S)
        assert pod["securityContext"]["runAsNonRoot"]
        assert pod["enableServiceLinks"] is False
        budget = objects["PodDisruptionBudget", role]
        assert budget["spec"]["selector"] == deployment["spec"]["selector"]


@needs_helm
def test_lastword_accepts_the_settings_that_each_pod_gets(monkeypatch, tmp_path):
    more = "settings.LASTWORD_ERROR_RETRY_S=[1,2],settings.LASTWORD_CAPTIONS=false"
    objects = render(*EXAMPLE, "--set-json", more, "--set=kafka.clientSecret=me")
    for key in [("Job", "setup"), *(("Deployment", role) for role in Role)]:
        _, container, variables = pod_of(objects[key])
        mounted = {mount["mountPath"] for mount in container["volumeMounts"]}
        assert variables.keys() - map(variable, Settings.model_fields) == {"AWS_DEFAULT_REGION"}
        with monkeypatch.context() as environment:
            environment.setenv("LASTWORD_KAFKA_PASSWORD", "from the Secret")
            for name, value in variables.items():
                if name.endswith("_FILE"):
                    assert value.rpartition("/")[0] in mounted
                    value = __file__
                environment.setenv(name, value)
            settings = Settings()
        assert (settings.kafka_protocol, settings.kafka_replicas) == ("SASL_SSL", 3)
        assert (settings.max_upload_bytes, settings.error_retry_s) == (2_000_000_000, (1, 2))
        assert (settings.public_url, settings.captions) == ("https://meet.example.com", False)


@needs_helm
def test_only_a_gpu_role_gets_the_cuda_image_and_a_gpu():
    objects = render(*EXAMPLE)
    for role in Role:
        pod, container, _ = pod_of(objects["Deployment", role])
        signs = (
            container["image"].endswith("-cuda"),
            "nvidia.com/gpu" in container["resources"]["limits"],
            "nodeSelector" in pod,
            "tolerations" in pod,
        )
        assert set(signs) == {role is Role.RECOGNISER}


@needs_helm
def test_the_job_needs_nothing_that_the_chart_makes_after_it():
    objects = render(*EXAMPLE)
    claim = objects["PersistentVolumeClaim", "models"]["metadata"]["name"]
    assert claim in str(objects["Deployment", "recogniser"])
    assert claim not in str(objects["Job", "setup"])


@needs_helm
@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ("s3.bucket=", "s3.bucket"),
        ("kafka.server=k:9092", "server"),
        ("roles.recognizer.replicas=2", "recognizer"),
        ("roles.gateway.gpu=true", "gpu"),
        ("ingress.enabled=true,ingress.host=meet.example.com", "tlsSecret"),
        ("kafkaUi.enabled=true", "existingSecret"),
        ("terminationGracePeriodSeconds=5", "terminationGracePeriodSeconds"),
    ],
)
def test_a_mistake_is_refused_by_name(mistake, named):
    result = helm("template", CHART, *LEAST, "--set", mistake)
    assert result.returncode
    assert named in result.stderr


@needs_helm
def test_no_secret_is_taken_as_a_plain_value():
    def is_secret(annotation):
        return annotation is SecretStr or any(map(is_secret, get_args(annotation)))

    secrets = [variable(k) for k, it in Settings.model_fields.items() if is_secret(it.annotation)]
    result = helm("template", CHART, *LEAST, *(f"--set=settings.{name}=x" for name in secrets))
    assert "LASTWORD_WEBHOOK_SECRET" in secrets
    assert [name for name in secrets if name not in result.stderr] == []

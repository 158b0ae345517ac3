import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from lastword.gateway.metrics.catalogue import Metric
from lastword.schemas.topics import _TOPIC_OF, QUEUES, Topic

ROOT = Path(__file__).parents[2]
RULES = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yml").read_text())["groups"][0]["rules"]
CASES = ROOT / "deploy/prometheus/alerts.test.yml"
RUNBOOK = (ROOT / "docs/runbook.md").read_text("utf-8")
BY_NAME = {m.full_name + ("_bucket" if m.kind == "histogram" else ""): m for m in Metric}


@pytest.mark.parametrize("text", [str([rule["expr"] for rule in RULES]), CASES.read_text()])
def test_alerts_name_only_real_metrics_and_labels(text):
    for name, selector in re.findall(r"\b(lastword_\w+)(?:\{(.*?)\})?", text):
        label = BY_NAME[name].label
        for key, value in re.findall(r'(\w+)!?="(.*?)"', selector):
            assert key in ("job", "le") or (key == label.name and value in label.values)


def test_the_runbook_has_every_alert_and_every_metric_and_no_others():
    assert set(re.findall(r"`(Lastword[A-Z]\w+)`", RUNBOOK)) == {rule["alert"] for rule in RULES}
    rows = [line for line in RUNBOOK.splitlines() if line.startswith("| `lastword_")]
    assert rows == [
        f"| `{m.full_name}` | {m.kind} | {f'`{m.label.name}`' if m.label else ''} | {m.help} |"
        for m in Metric
    ]


def test_every_queue_has_one_group_whose_lag_is_watched():
    queues = {Topic.EVENTS, *_TOPIC_OF.values()} - {Topic.ALERTS, Topic.DEAD_LETTERS}
    assert sorted(topic for topics in QUEUES.values() for topic in topics) == sorted(queues)


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool (Debian: prometheus)")
def test_each_alert_fires_on_its_fault_and_none_while_a_person_is_awaited():
    assert all(f'alertname="{rule["alert"]}"' in CASES.read_text() for rule in RULES)
    result = subprocess.run(["promtool", "test", "rules", CASES], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr

"""Reads the Compose file, so that tests run what it says and not a copy."""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
FILE = ROOT / "docker-compose.kafka.yml"
_REQUIRED = re.compile(r"\$\{(\w+):\?[^}]*\}")
SECRETS = {name: f"test-{name.lower()}" for name in _REQUIRED.findall(FILE.read_text())}


def services():
    """As Compose would have them, with SECRETS in its environment."""
    found = yaml.safe_load(_REQUIRED.sub(lambda it: SECRETS[it[1]], FILE.read_text()))["services"]
    for service in found.values():
        service["environment"] = {k: str(v) for k, v in service.get("environment", {}).items()}
    return found


def roles():
    """The services that run Lastword for good, by name."""
    return {name: it for name, it in services().items() if it.get("command", [""])[0] == "run"}

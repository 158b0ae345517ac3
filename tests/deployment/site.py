"""What the Compose file describes, as processes on this machine.

Each service gets the file's command and environment, with its names and ports moved to loopback.
On top of that the brokers ask clients for TLS, a certificate and a SCRAM password.
"""

import os
import re
import sys

import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from lastword.cli.stack.child import Program
from lastword.cli.stack.kafka import java_programs
from lastword.cli.stack.ports import LOOPBACK
from lastword.cli.stack.supervisor import Supervisor
from lastword.schemas.settings import Settings
from tests.deployment import compose

BROKERS = ("kafka-1", "kafka-2", "kafka-3")
BROKER_ADDRESS = re.compile(r"kafka-\d:\d+")
USER, PASSWORD = "lastword", "test-kafka-password"


class Site:
    def __init__(self, folder, ports):
        self.folder = folder
        self.roles, self.brokers = Supervisor(folder, folder), Supervisor(folder, folder)
        self.roles.begin()  # Roles are restarted, as Compose does. A killed broker stays dead.
        self._services = compose.services()
        addresses = {*BROKER_ADDRESS.findall(str(self._services)), *compose.roles(), "setup"}
        self.ports = {address: ports.any_free() for address in addresses}
        authority = trustme.CA()
        client = authority.issue_cert("client.test")
        authority.cert_pem.write_to_path(folder / "ca.pem")
        client.cert_chain_pems[0].write_to_path(folder / "client.pem")
        client.private_key_pem.write_to_path(folder / "client.key")
        broker = authority.issue_cert(LOOPBACK)
        (folder / "broker.pem").write_bytes(_pkcs8(broker) + broker.cert_chain_pems[0].bytes())
        # What an operator would put in .env, and what differs outside a container.
        self.overrides = {
            "LASTWORD_KAFKA_USERNAME": USER,
            "LASTWORD_KAFKA_PASSWORD": PASSWORD,
            "LASTWORD_KAFKA_CA_FILE": str(folder / "ca.pem"),
            "LASTWORD_KAFKA_CERT_FILE": str(folder / "client.pem"),
            "LASTWORD_KAFKA_KEY_FILE": str(folder / "client.key"),
            "LASTWORD_DATA_DIR": str(folder / "data"),
        }

    def environment(self, service):
        given = {k: self._moved(v) for k, v in self._services[service]["environment"].items()}
        return given | {"LASTWORD_PORT": str(self.ports[service])} | self.overrides

    def settings(self, **changes):
        variables = {k: v for k, v in self.environment("setup").items() if "LASTWORD_" in k}
        given = {name.removeprefix("LASTWORD_").lower(): v for name, v in variables.items()}
        return Settings(**given | changes)

    def lastword(self, service):
        words = self._services[service]["command"]
        words = [str(self.ports[service]) if word == "8700" else word for word in words]
        command = [sys.executable, "-P", "-m", "lastword", *words]
        return Program(service, command, os.environ | self.environment(service), self.folder)

    def start_broker(self, name):
        variables = dict(self._services[name]["environment"])
        cluster_id = variables.pop("CLUSTER_ID")
        del variables["KAFKA_HEAP_OPTS"]
        properties = {
            variable.removeprefix("KAFKA_").lower().replace("_", "."): self._moved(value)
            for variable, value in variables.items()
        }
        protocols = properties["listener.security.protocol.map"]
        properties |= {
            "log.dirs": name,
            "listener.security.protocol.map": protocols.replace(":PLAINTEXT", ":SASL_SSL", 1),
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.clients.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
            "listener.name.clients.ssl.client.auth": "required",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": "ca.pem",
        }
        config = self.folder / f"{name}.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        program = java_programs(name, self.folder, Settings().cache_dir)
        user = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        options = ("--config", config.name, "--cluster-id", cluster_id, "--add-scram", user)
        self.brokers.run_once(program("kafka.tools.StorageTool", "format", *options))
        self.brokers.start(program("kafka.Kafka", config.name))

    def _moved(self, text):
        return BROKER_ADDRESS.sub(lambda it: f"{LOOPBACK}:{self.ports[it[0]]}", text)


def _pkcs8(certificate):
    """Kafka reads no other form of key."""
    key = load_pem_private_key(certificate.private_key_pem.bytes(), None)
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())

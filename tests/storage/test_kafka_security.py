"""Both Kafka libraries read the settings alike. tests/deployment has them meet real brokers."""

import ssl

import pytest
import trustme
from pydantic import ValidationError

from lastword.schemas.settings import Settings
from lastword.storage.errors import Unavailable
from lastword.storage.kafka import Bus, client_config
from lastword.streams.app import create_app
from lastword.streams.connection import client_options

USER = {"kafka_username": "lastword", "kafka_password": "secret", "kafka_sasl_mechanism": "PLAIN"}


@pytest.mark.parametrize(
    ("given", "protocol"),
    [
        ({}, "PLAINTEXT"),
        ({"kafka_tls": True}, "SSL"),
        (USER, "SASL_SSL"),
        (USER | {"kafka_tls": False}, "SASL_PLAINTEXT"),
    ],
)
def test_a_password_travels_unencrypted_only_if_that_is_asked_for(given, protocol, tmp_path):
    settings = Settings(data_dir=tmp_path / "not/yet/there", **given)
    confluent = client_config(settings)
    aiokafka = client_options(create_app(settings, ["kafka.test:9092"]))
    assert confluent["security.protocol"] == aiokafka["security_protocol"] == protocol
    mechanism = given.get("kafka_sasl_mechanism")
    assert confluent.get("sasl.mechanism") == aiokafka.get("sasl_mechanism") == mechanism
    if protocol.endswith("SSL"):
        context = aiokafka["ssl_context"]
        assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)


@pytest.mark.parametrize("half", ["kafka_username", "kafka_password", "kafka_cert_file"])
def test_half_a_credential_is_refused(half):
    with pytest.raises(ValidationError, match="together"):
        Settings(**{half: __file__})


def test_a_key_that_is_not_the_certificates_is_refused_before_connecting(tmp_path):
    one, other = (trustme.CA().issue_cert("client.test") for _ in range(2))
    one.cert_chain_pems[0].write_to_path(certificate := tmp_path / "client.pem")
    other.private_key_pem.write_to_path(key := tmp_path / "client.key")
    with pytest.raises(Unavailable, match=r"ssl\.key\.location"):
        Bus(Settings(kafka_servers="-", kafka_cert_file=certificate, kafka_key_file=key))

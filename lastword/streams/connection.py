"""How Faust, and the aiokafka clients beside it, reach Kafka."""

import ssl
from typing import Any

import faust
from faust.transport.drivers.aiokafka import credentials_to_aiokafka_auth
from faust.types.auth import CredentialsT

from lastword.schemas.settings import Settings


def credentials(settings: Settings) -> CredentialsT | None:
    context = None
    if settings.kafka_protocol.endswith("SSL"):
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
    if settings.kafka_password:
        return faust.SASLCredentials(
            username=settings.kafka_username,
            password=settings.kafka_password.get_secret_value(),
            mechanism=settings.kafka_sasl_mechanism,
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None


def client_options(app: faust.App) -> dict[str, Any]:
    """For any aiokafka client, so that it connects as the app does."""
    return {
        "bootstrap_servers": [f"{url.raw_host}:{url.port or 9092}" for url in app.conf.broker],
        **credentials_to_aiokafka_auth(app.conf.broker_credentials),
    }

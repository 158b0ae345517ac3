"""Every setting, read from LASTWORD_* environment variables."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    Field,
    FilePath,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    WebsocketUrl,
    model_validator,
)
from pydantic_core import PydanticCustomError
from pydantic_settings import BaseSettings, SettingsConfigDict

from lastword.schemas import allowlist
from lastword.schemas.vocabulary import WebhookEvent


def _web_address(text: str) -> str:
    with suppress(ValueError):
        HttpUrl(text)  # It checks the scheme, host and port, but mends what a client would not.
        if (
            (urlsplit(text).hostname or "").encode("idna")
            and text.isprintable()
            and " " not in text
        ):
            return text
    raise PydanticCustomError("url", "write a web address, such as http://127.0.0.1:11434/v1")


def _key(secret: SecretStr) -> SecretStr:
    """It goes into a header, and an HTTP library would quote a bad one in its error."""
    key = secret.get_secret_value().strip()
    if not (key and key.isascii() and key.isprintable()):
        raise PydanticCustomError("key", "it holds characters that no key has: copy it again")
    return SecretStr(key)


Key = Annotated[SecretStr, AfterValidator(_key)]


def _origin(text: str) -> str:
    """As a browser writes it in `Origin`: in lower case, and with no default port or slash."""
    url = HttpUrl(_web_address(text))
    if url.path != "/" or url.query or url.fragment or url.username or url.password:
        raise PydanticCustomError("url", "write an address with no path: https://meet.example.com")
    return str(url).removesuffix("/")


def _allowlist(text: str) -> str:
    allowlist.parse(text)
    return text


def _issuer(text: str, earlier: ValidationInfo) -> str:
    url = urlsplit(text)
    if url.scheme != "https" and url.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise PydanticCustomError("url", "a provider on another machine must use https")
    for name in ("public_url", "oidc_client_id", "oidc_allow"):
        if earlier.data.get(name, "wrong in itself") is None:
            raise PydanticCustomError("missing", "set LASTWORD_{name} too", {"name": name.upper()})
    return text


def _secret_address(secret: SecretStr) -> SecretStr:
    """Many receivers of webhooks put a key in the path."""
    _web_address(secret.get_secret_value())
    return secret


def _signing_secret(secret: SecretStr) -> SecretStr:
    """Standard Webhooks asks for 24 to 64 bytes. Its library would skip any stray character."""
    shape = r"whsec_([A-Za-z0-9+/]{4}){8,21}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
    if not re.fullmatch(shape, secret.get_secret_value()):
        raise PydanticCustomError("key", "make one with: echo whsec_$(openssl rand -base64 32)")
    return secret


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LASTWORD_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    # Where things are.
    data_dir: Path = platformdirs.user_data_path("lastword")
    cache_dir: Path = platformdirs.user_cache_path("lastword")
    url: str | None = None
    token: SecretStr | None = None
    host: str = "127.0.0.1"
    port: int = Field(8700, ge=0, le=65535)
    public_url: Annotated[str, AfterValidator(_origin)] | None = None
    kafka_servers: str | None = None
    kafka_prefix: str = Field("", pattern=r"^[A-Za-z0-9._-]*$")
    kafka_partitions: PositiveInt = 4
    kafka_replicas: PositiveInt | None = None
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_tls: bool | None = None
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    database_url: SecretStr | None = None
    s3_bucket: str | None = None
    s3_prefix: str = ""
    s3_endpoint_url: str | None = None

    # Signing in through an OpenID Connect provider.
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_allow: Annotated[str, AfterValidator(_allowlist)] | None = None
    oidc_scopes: str = "openid email profile"
    oidc_name: str | None = None
    oidc_issuer: Annotated[str, AfterValidator(_web_address), AfterValidator(_issuer)] | None = None

    # The recogniser.
    whisper_model: str | None = None
    whisper_device: Literal["auto", "cpu", "cuda"] = "auto"
    whisper_threads: PositiveInt | None = None
    stt_url: Annotated[str, AfterValidator(_web_address)] | None = None
    stt_model: str | None = None
    stt_key: Key | None = None
    stt_at_once: PositiveInt = 4

    # Captions.
    captions: bool = True
    caption_model: str | None = None
    soniox_key: Key | None = None
    soniox_model: str = "stt-rt-v5"
    soniox_url: WebsocketUrl = WebsocketUrl("wss://stt-rt.soniox.com/transcribe-websocket")

    # Speakers.
    diarizer: Literal["live", "pipeline", "pyannoteai", "none"] = "live"
    speaker_model: str | None = None
    speaker_threshold: PositiveFloat | None = None
    diarizer_pipeline: str = "pyannote/speaker-diarization-community-1"
    pyannoteai_key: Key | None = None
    pyannoteai_webhook_secret: Key | None = None
    pyannoteai_url: Annotated[str, AfterValidator(_web_address)] = "https://api.pyannote.ai/v1"
    pyannoteai_via_gateway: bool = False
    pyannoteai_retry_s: PositiveFloat = 60
    pyannoteai_wait_s: float = Field(1800, ge=1, le=12 * 3600)

    # Minutes.
    llm_url: Annotated[str, AfterValidator(_web_address)] | None = None
    llm_model: str | None = None
    llm_key: SecretStr | None = None
    llm_context_tokens: int = Field(4096, ge=1024)

    # Webhooks.
    webhook_url: Annotated[SecretStr, AfterValidator(_secret_address)] | None = None
    webhook_secret: Annotated[SecretStr, AfterValidator(_signing_secret)] | None = None
    webhook_events: tuple[WebhookEvent, ...] = tuple(WebhookEvent)
    webhook_retry_s: tuple[float, ...] = (5, 300, 1800, 7200, 18_000, 36_000, 50_400)

    # Limits.
    keep_audio_s: float | None = Field(None, ge=0, le=7 * 24 * 3600)
    max_meeting_s: PositiveFloat = 12 * 3600
    max_upload_bytes: PositiveInt = 4 * 1024**3
    max_chunk_bytes: PositiveInt = 8 * 1024**2
    max_uploads: PositiveInt = 32
    max_sockets: PositiveInt = 1000

    # Operations.
    metrics_token: Key | None = None
    sweep_s: PositiveFloat = 300
    stall_s: PositiveFloat = 60

    # The rules' durations and counts.
    window_s: float = Field(60, ge=2, le=600)
    window_retry_s: tuple[float, ...] = (15, 30, 45, 60, 75)
    error_retry_s: tuple[float, ...] = (15, 30)
    reclaims: PositiveInt = 3
    flush_grace_s: float = Field(10, ge=0)
    finish_wait_s: float = Field(600, ge=0)
    resend_s: PositiveFloat = 600
    dead_worker_s: PositiveFloat = 20
    overdue_s: PositiveFloat = 600
    idle_run_s: PositiveFloat = 600
    idle_meeting_s: PositiveFloat = 12 * 3600
    audio_alert_s: PositiveFloat = 3600
    max_audio_age_s: PositiveFloat | None = None
    speakers_wait_s: float = Field(900, ge=0)
    llm_retry_s: PositiveFloat = 60
    llm_wait_s: float = Field(3600, ge=0)
    windows_at_once: PositiveInt = 8

    @model_validator(mode="after")
    def _credentials_are_whole(self) -> Self:
        for pair in (
            ("kafka_username", "kafka_password"),
            ("kafka_cert_file", "kafka_key_file"),
            ("webhook_url", "webhook_secret"),
        ):
            if sum(getattr(self, name) is None for name in pair) == 1:
                both = " and ".join(f"LASTWORD_{name.upper()}" for name in pair)
                raise PydanticCustomError("pair", "set {both} together", {"both": both})
        return self

    @model_validator(mode="after")
    def _pyannoteai_can_answer(self) -> Self:
        for name in ("pyannoteai_key", "pyannoteai_webhook_secret", "public_url"):
            if self.diarizer == "pyannoteai" and getattr(self, name) is None:
                needed = {"name": f"LASTWORD_{name.upper()}"}
                raise PydanticCustomError("needs", "the pyannoteai diarizer needs {name}", needed)
        return self

    @property
    def kafka_protocol(self) -> str:
        """As Kafka names it. A password travels unencrypted only if that is asked for."""
        tls = self.kafka_tls
        if tls is None:
            tls = bool(self.kafka_username or self.kafka_ca_file or self.kafka_cert_file)
        return ("SASL_" if self.kafka_username else "") + ("SSL" if tls else "PLAINTEXT")

    @property
    def audio_dir(self) -> Path:
        return self.data_dir / "audio"

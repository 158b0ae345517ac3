"""What `lastword doctor` asks of the other servers that are set. None is sent speech or words."""

from urllib.parse import urlsplit

import httpx

from lastword.cli.stack.findings import Finding, Findings
from lastword.processors.minutes import BadAnswer, ModelFailure
from lastword.schemas.settings import Settings


def examine(settings: Settings) -> Findings:
    if settings.stt_url:
        from lastword.processors.speech import outside

        yield _gets_audio("Recogniser", settings.stt_url, outside.problem(settings))
    if settings.captions and settings.soniox_key:
        from lastword.processors.captions import soniox

        yield _gets_audio("Captions", settings.soniox_url, soniox.problem(settings))
    if settings.diarizer == "pyannoteai":
        from lastword.processors import pyannoteai

        yield _gets_audio("Speakers", settings.pyannoteai_url, pyannoteai.check(settings))
        if not (settings.public_url or "").startswith("https:"):
            yield Finding("wrong", "Speakers", "pyannoteAI needs an https LASTWORD_PUBLIC_URL.")
    yield _minutes(settings)
    if settings.oidc_issuer:
        yield _provider(settings.oidc_issuer)
    if settings.webhook_url:
        host = _host(settings.webhook_url.get_secret_value())
        yield Finding("note", "Webhooks", f"Ids and times are sent to {host}, which was not tried.")
    if settings.kafka_protocol == "SASL_PLAINTEXT":
        yield Finding("note", "Kafka", "The login travels without TLS: see LASTWORD_KAFKA_TLS.")


def _host(url: object) -> str | None:
    return urlsplit(str(url)).hostname


def _gets_audio(subject: str, url: object, problem: str | None) -> Finding:
    if problem:
        return Finding("wrong", subject, problem)
    return Finding("note", subject, f"Audio is sent to {_host(url)}, which answers.")


def _minutes(settings: Settings) -> Finding:
    if settings.llm_url is None:
        return Finding("ok", "Minutes", "extracts, made on this machine (no LASTWORD_LLM_URL)")
    from lastword.processors.minutes.model.chat import connect

    sent = f"Transcripts are sent to {_host(settings.llm_url)}"
    try:
        with connect(settings, lambda: None) as chat:
            try:
                chat.check()
            except BadAnswer as failure:
                if not settings.llm_model:
                    raise
                # A server may chat and yet keep its list to itself.
                return Finding("note", "Minutes", f"{sent}, which lists no models. {failure.hint}")
    except ModelFailure as failure:
        return Finding("wrong", "Minutes", failure.hint)
    return Finding("note", "Minutes", f"{sent}, which answers.")


def _provider(issuer: str) -> Finding:
    url = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    try:
        answer = httpx.get(url, timeout=10, trust_env=url.startswith("https:")).raise_for_status()
        answer.json()["authorization_endpoint"]
    except (httpx.HTTPError, ValueError, LookupError, TypeError):
        text = f"{_host(issuer)} gives no OpenID configuration: check LASTWORD_OIDC_ISSUER."
        return Finding("wrong", "Sign-in", text)
    return Finding("ok", "Sign-in", f"{_host(issuer)} is an OpenID Connect provider")

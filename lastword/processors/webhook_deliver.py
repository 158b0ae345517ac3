"""Post one announcement to the administrator's server, signed as Standard Webhooks lays down."""

import asyncio
import json
import logging
import time
from datetime import UTC, datetime
from typing import Any

import httpx
from standardwebhooks import Webhook

from lastword.processors.progress import HandBack, Progress
from lastword.processors.proxies import may_use_proxy
from lastword.schemas.commands import DeliverWebhook
from lastword.schemas.events import JobFailed, WebhookDelivered
from lastword.schemas.settings import Settings
from lastword.storage import meetings, webhooks
from lastword.storage.services import Services

log = logging.getLogger(__name__)

AT_ONCE = 4
TIMEOUT_S = 15
STATUS_PAUSES_S = (0.05, 0.2, 0.5, 1, 2)


def deliver(
    services: Services, job: DeliverWebhook, progress: Progress
) -> WebhookDelivered | JobFailed:
    _await_status(services, job, progress)
    with services.database.transaction() as db:
        is_repeat = webhooks.was_delivered(db, job.meeting_id, job.job)
    if not is_repeat:
        if error := asyncio.run(_post(services.settings, job)):
            ids: dict[str, Any] = {k: getattr(job, k) for k in ("meeting_id", "job", "attempt")}
            log.warning("a webhook was not delivered: %s", error, extra=ids)
            return JobFailed(**ids, error=error)
        with services.database.transaction() as db:
            webhooks.note_delivered(db, job.meeting_id, job.job)
    return WebhookDelivered(meeting_id=job.meeting_id, job=job.job)


def _await_status(services: Services, job: DeliverWebhook, progress: Progress) -> None:
    """A receiver asks the API at once, and the status reaches that by another topic."""
    for pause_s in STATUS_PAUSES_S:
        with services.database.transaction() as db:
            status = meetings.get(db, job.meeting_id).status
        if status and status.version >= job.announcement.status_version:
            return
        time.sleep(pause_s)
        progress()
    raise HandBack


async def _post(settings: Settings, job: DeliverWebhook) -> str | None:
    """Why it failed, if it did. httpx's own timeouts start again with each byte that arrives."""
    if not (settings.webhook_url and settings.webhook_secret):
        return "LASTWORD_WEBHOOK_URL is not set"
    body, now = _payload(settings, job), datetime.now(UTC)
    message_id = f"{job.meeting_id}-{job.job}"
    signer = Webhook(settings.webhook_secret.get_secret_value())
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(message_id, now, body),
    }
    url = settings.webhook_url.get_secret_value()
    try:
        async with (
            asyncio.timeout(TIMEOUT_S),
            httpx.AsyncClient(
                timeout=None, follow_redirects=False, trust_env=may_use_proxy(url)
            ) as client,
            client.stream("POST", url, content=body, headers=headers) as answer,  # Left unread.
        ):
            return None if answer.is_success else f"HTTP {answer.status_code}"
    except (httpx.HTTPError, TimeoutError) as error:
        return type(error).__name__


def _payload(settings: Settings, job: DeliverWebhook) -> str:
    news = job.announcement
    data = {"meeting_id": job.meeting_id}
    if settings.public_url:
        data["url"] = f"{settings.public_url}/meetings/{job.meeting_id}"
    if news.failure:
        data["reason"] = news.failure
    at = datetime.fromtimestamp(news.at_ms / 1000, UTC).isoformat(timespec="milliseconds")
    return json.dumps({"type": news.event, "timestamp": at, "data": data})

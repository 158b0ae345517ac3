"""The stream processor's process."""

import asyncio
import logging
import signal
from typing import Any

import faust
from aiokafka import AIOKafkaClient, AIOKafkaConsumer
from aiokafka.errors import KafkaConnectionError

from lastword.schemas.settings import Settings
from lastword.schemas.topics import Group
from lastword.streams.agent import MeetingAgent
from lastword.streams.connection import client_options, credentials
from lastword.streams.offsets import OffsetGuard

RETRY_S = 0.5
STOP_TIMEOUT_S = 10


def run(settings: Settings) -> None:
    for chatty in ("faust", "mode", "aiokafka"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    asyncio.run(_run(settings))


def create_app(settings: Settings, servers: list[str]) -> faust.App:
    # Faust makes its own folders there, which stay empty, but not their parents.
    settings.data_dir.mkdir(0o700, parents=True, exist_ok=True)
    return faust.App(
        settings.kafka_prefix + Group.STREAM,
        broker=[f"kafka://{server}" for server in servers],
        broker_credentials=credentials(settings),
        store="memory://",
        datadir=settings.data_dir / "stream",
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        stream_recovery_delay=0,
        # The defaults leave a dead worker's meetings unattended for a minute.
        broker_session_timeout=6,
        broker_heartbeat_interval=1.5,
        broker_request_timeout=20,
        broker_rebalance_timeout=15,
    )


async def _run(settings: Settings) -> None:
    if not settings.kafka_servers:
        raise SystemExit("The stream processor needs LASTWORD_KAFKA_SERVERS.")
    servers = [server.strip() for server in settings.kafka_servers.split(",")]
    app = create_app(settings, servers)
    options = client_options(app)
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    while not await _answers(options):  # Cheaper than being restarted, and sooner back at work.
        await asyncio.sleep(RETRY_S)
        if stop.is_set():
            return

    async with AIOKafkaConsumer(
        **options, group_id=app.conf.id, enable_auto_commit=False
    ) as observer:
        agent = asyncio.create_task(MeetingAgent(app, settings, OffsetGuard(observer)).run())
        faust_app = asyncio.create_task(_serve(app))
        stopped = asyncio.create_task(stop.wait())
        await asyncio.wait([faust_app, stopped], return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait_for(app.stop(), STOP_TIMEOUT_S)
        agent.cancel()
    if not stop.is_set():
        reason = faust_app.exception() or app.crash_reason
        raise RuntimeError("Faust stopped by itself") from reason


async def _answers(options: dict[str, Any]) -> bool:
    client = AIOKafkaClient(**options)
    try:
        await client.bootstrap()
    except KafkaConnectionError:  # The client has logged it.
        return False
    finally:
        await client.close()
    return True


async def _serve(app: faust.App) -> None:
    await app.start()
    await app.wait_until_stopped()

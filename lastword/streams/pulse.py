"""The stream processor's pulse. Its committed offsets show its progress, except in recovery."""

import asyncio

import faust

from lastword.pulse import Pulse
from lastword.schemas.topics import Group
from lastword.streams.table import MeetingTable

EVERY_S = 1


async def keep_pulse(app: faust.App, table: MeetingTable) -> None:
    pulse = Pulse(Group.STREAM)
    with pulse.watched():
        while True:
            restored = table.rows_restored
            await asyncio.sleep(EVERY_S)
            pulse.reads(app.assignor.assigned_actives())
            if table.rows_restored != restored:
                pulse.beat()

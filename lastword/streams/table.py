"""The Faust table of meetings, with a changelog that is fenced and that is waited for.

Faust's own recovery reads before anything has shut out the last owner, takes aborted rows for good
ones, and waits for ever if the changelog's last offset holds no row. So the table has restored
itself by the time that recovery looks, and leaves it nothing to do.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import faust
from faust.types import TP

from lastword.schemas.codec import decode, encode
from lastword.streams.changelog import Changelog
from lastword.streams.connection import client_options
from lastword.streams.meeting import Meeting


class MeetingTable(faust.Table):  # type: ignore[type-arg]
    def __init__(self, app: faust.App, topic: str) -> None:
        changelog = app.topic(topic, acks=False, allow_empty=True)
        super().__init__(app, name="meetings", changelog_topic=changelog, value_type=bytes)
        self._topic, self._connection = topic, client_options(app)
        self._rows: Any = self.data  # Bypasses Faust's fire-and-forget changelog write.
        self._keys: dict[int, set[bytes]] = defaultdict(set)
        self._changelogs: dict[int, Changelog] = {}
        self._unwritten: dict[int, dict[bytes, bytes]] = defaultdict(dict)
        self.rows_restored = 0

    @property
    def owned(self) -> Collection[int]:
        return self._changelogs.keys()

    def row(self, meeting_id: str) -> Meeting | None:
        row = self._rows.get(meeting_id.encode())
        return decode(row, Meeting) if row else None

    def rows(self) -> Iterable[Meeting]:
        return (decode(row, Meeting) for row in self._rows.values())

    def put(self, meeting: Meeting) -> None:
        """It can be read at once, and is durable after the next `flush`."""
        key, row = meeting.id.encode(), encode(meeting)
        self._keep(meeting.log_partition, key, row)
        self._unwritten[meeting.log_partition][key] = row

    async def flush(self) -> None:
        unwritten, self._unwritten = self._unwritten, defaultdict(dict)
        await asyncio.gather(*(self._changelogs[p].write(rows) for p, rows in unwritten.items()))

    async def on_rebalance(self, assigned: set[TP], *_: Any, **__: Any) -> None:
        """Faust has by now waited for every event to be acknowledged, so all rows are written."""
        owned = {where.partition for where in assigned if where.topic == self._topic}
        for partition in self._changelogs.keys() - owned:
            await self._changelogs.pop(partition).release()
            for key in self._keys.pop(partition, ()):
                self._rows.pop(key, None)
        # Those that it had before too, since another worker may have had them in between.
        await asyncio.gather(*map(self._restore, owned))

    def persisted_offset(self, tp: TP) -> int | None:
        return self._changelogs[tp.partition].next_offset - 1

    async def on_stop(self) -> None:
        await asyncio.gather(*(changelog.release() for changelog in self._changelogs.values()))

    async def _restore(self, partition: int) -> None:
        unread = Changelog(self._connection, self._topic, partition)
        changelog = self._changelogs.pop(partition, unread)
        async for key, row in changelog.claim():
            self._keep(partition, key, row)
            self.rows_restored += 1
        self._changelogs[partition] = changelog

    def _keep(self, partition: int, key: bytes, row: bytes | None) -> None:
        if row is None:
            self._rows.pop(key, None)
        else:
            self._rows[key] = row
            self._keys[partition].add(key)

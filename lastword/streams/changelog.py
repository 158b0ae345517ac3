"""One partition of the table's changelog, which only its latest owner can write.

A worker that was frozen wakes with events in hand, and does not yet know that its partitions have
moved. Its rows would land after the new owner's, and win at the next recovery or compaction. So
rows are written in transactions, under an id that belongs to the partition. Claiming that id makes
the broker refuse all who had it before, and only then is the partition read.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

log = logging.getLogger(__name__)

TIMEOUT_S = 30
RETRY_MS = 20
NO_TRANSACTIONS = (
    "Kafka is away, or cannot start a transaction. With fewer than three brokers, lower its "
    "transaction.state.log.replication.factor and transaction.state.log.min.isr."
)


class Changelog:
    def __init__(self, connection: Mapping[str, Any], topic: str, partition: int) -> None:
        self._connection, self._where = connection, TopicPartition(topic, partition)
        self._producer: AIOKafkaProducer | None = None
        self.next_offset = 0  # What comes before it has been read or written here.

    async def claim(self) -> AsyncIterator[tuple[bytes, bytes | None]]:
        """Shuts out every other writer, then yields the rows that this worker has not seen."""
        try:
            await asyncio.wait_for(self._fence(), TIMEOUT_S)
        except TimeoutError:
            log.error(NO_TRANSACTIONS)
            raise
        async with AIOKafkaConsumer(
            **self._connection,
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            fetch_max_wait_ms=RETRY_MS,
        ) as reader:
            reader.assign([self._where])
            reader.seek(self._where, self.next_offset)
            end = (await reader.end_offsets([self._where]))[self._where]
            # By position and not by record: the last offset is a transaction's marker.
            while self.next_offset < end:
                async with asyncio.timeout(TIMEOUT_S):
                    records = await self._read_on(reader)
                for key, row in records:
                    yield key, row

    async def write(self, rows: Mapping[bytes, bytes]) -> None:
        """All or none. Raises if another worker has claimed the partition since this one did."""
        assert self._producer is not None
        topic, partition = self._where
        async with asyncio.timeout(TIMEOUT_S), self._producer.transaction():
            sent = [await self._producer.send(topic, r, key, partition) for key, r in rows.items()]
            self.next_offset = (await asyncio.gather(*sent))[-1].offset + 1

    async def release(self) -> None:
        if self._producer is not None:
            await self._producer.stop()

    async def _fence(self) -> None:
        await self.release()
        self._producer = AIOKafkaProducer(
            **self._connection,
            transactional_id=f"{self._where.topic}-{self._where.partition}",
            retry_backoff_ms=RETRY_MS,
        )
        await self._producer.start()

    async def _read_on(self, reader: AIOKafkaConsumer) -> list[tuple[bytes, bytes | None]]:
        while True:
            fetched = await reader.getmany(timeout_ms=RETRY_MS)
            if (position := await reader.position(self._where)) > self.next_offset:
                self.next_offset = position
                return [(record.key, record.value) for record in fetched.get(self._where, [])]

"""The changelog's fence, on a real broker."""

import asyncio

import pytest
from aiokafka.errors import ProducerFenced

from lastword.schemas.topics import Topic
from lastword.streams.changelog import Changelog


@pytest.fixture(scope="module")
def changelog(install):
    with install(roles=(), kafka_partitions=3) as stack:
        connection = {"bootstrap_servers": stack.settings.kafka_servers}
        topic = stack.settings.kafka_prefix + Topic.TABLE
        yield lambda partition: Changelog(connection, topic, partition)


def play(scene, *workers):
    async def played():
        # aiokafka leaves copies of a fenced producer's error in futures that nobody awaits.
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        try:
            await scene(*workers)
        finally:
            for worker in workers:
                await worker.release()

    asyncio.run(played())


async def claim(worker):
    return [row async for row in worker.claim()]


def test_a_worker_that_has_lost_its_partition_cannot_write_to_it(changelog):
    async def scene(zombie, owner, heir):
        await claim(zombie)
        await zombie.write({b"m": b"1"})
        assert await claim(owner) == [(b"m", b"1")]
        await owner.write({b"m": b"3"})
        with pytest.raises(ProducerFenced):
            await zombie.write({b"m": b"2"})
        assert await claim(heir) == [(b"m", b"1"), (b"m", b"3")]

    play(scene, changelog(0), changelog(0), changelog(0))


def test_a_write_that_was_cut_short_is_not_restored(changelog):
    async def scene(dying, heir):
        await claim(dying)
        await dying.write({b"m": b"1"})
        await dying._producer.begin_transaction()
        await dying._producer.send_and_wait(dying._where.topic, b"2", b"m", 1)
        assert await claim(heir) == [(b"m", b"1")]

    play(scene, changelog(1), changelog(1))


def test_a_partition_that_comes_back_brings_what_was_written_meanwhile(changelog):
    async def scene(first, second):
        await claim(first)
        await first.write({b"m": b"1"})
        await claim(second)
        await second.write({b"m": b"2"})
        assert await claim(first) == [(b"m", b"2")]
        await first.write({b"m": b"3"})

    play(scene, changelog(2), changelog(2))

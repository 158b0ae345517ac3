import asyncio

from lastword.gateway.hub import Subscription
from lastword.storage.live import News


def test_a_slow_reader_gets_each_type_of_message_once():
    async def read():
        subscription = Subscription(News)
        for _ in range(1000):
            subscription.tell(News.CHANGED)
            subscription.tell(News.CAPTIONS)
        messages = [await anext(subscription), await anext(subscription)]
        third = asyncio.ensure_future(anext(subscription))
        await asyncio.sleep(0)
        assert not third.done()
        subscription.tell(News.CHANGED)
        return [message["type"] for message in [*messages, await third]]

    assert asyncio.run(read()) == ["changed", "captions", "changed"]

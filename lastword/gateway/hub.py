"""Tells this gateway's sockets when a meeting changes, whichever process changed it."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Self

from lastword.schemas.settings import Settings
from lastword.storage import live
from lastword.storage.errors import Unavailable
from lastword.storage.live import News

RECONNECT_S = 1


class Subscription:
    """Holds at most one message of each type, so a slow reader costs nothing and misses nothing."""

    def __init__(self, wanted: Iterable[News]) -> None:
        self._wanted = set(wanted)
        self._unread: dict[News, None] = {}
        self._arrived = asyncio.Event()

    def tell(self, news: News) -> None:
        if news in self._wanted:
            self._unread[news] = None
            self._arrived.set()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> dict[str, str]:
        while not self._unread:
            self._arrived.clear()
            await self._arrived.wait()
        news = next(iter(self._unread))
        del self._unread[news]
        return {"type": news.value}


class Hub:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._subscriptions: dict[str, set[Subscription]] = {}

    @asynccontextmanager
    async def subscribe(
        self, meeting_id: str, wanted: Iterable[News] = (News.CHANGED,)
    ) -> AsyncIterator[Subscription]:
        """Subscribe first and read the meeting second, or a change could fall in between."""
        subscription = Subscription(wanted)
        self._subscriptions.setdefault(meeting_id, set()).add(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions[meeting_id].remove(subscription)
            if not self._subscriptions[meeting_id]:
                del self._subscriptions[meeting_id]

    def run(self, loop: asyncio.AbstractEventLoop, stop: threading.Event) -> None:
        """Listen to PostgreSQL, in a thread of its own, for the subscribers on `loop`."""
        while not stop.is_set():
            # RuntimeError: the loop has closed.
            with suppress(Unavailable, RuntimeError), live.session(self._settings) as db:
                live.listen(db)
                loop.call_soon_threadsafe(self._tell_everyone)
                while not stop.is_set():
                    for news, meeting_id in live.news(db):
                        if meeting_id in self._subscriptions:
                            loop.call_soon_threadsafe(self._tell, meeting_id, news)
            stop.wait(RECONNECT_S)

    def _tell(self, meeting_id: str, news: News) -> None:
        for subscription in self._subscriptions.get(meeting_id, ()):
            subscription.tell(news)

    def _tell_everyone(self) -> None:
        """Anything may have happened while nobody was listening."""
        for meeting_id in self._subscriptions:
            for news in News:
                self._tell(meeting_id, news)

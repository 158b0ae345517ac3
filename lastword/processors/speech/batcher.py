"""Joins the work of several threads into batches, for a device that takes one batch at a time."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

Kind = TypeVar("Kind", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Kind, Item, Result]):
    """Nothing waits for a batch to fill: each takes what arrived while the last one ran."""

    def __init__(self, work: Callable[[list[Item], Kind], list[Result]], size: int) -> None:
        self._work, self._size = work, size
        self._waiting: list[tuple[Kind, Item, Future[Result]]] = []
        self._queue, self._device = threading.Lock(), threading.Lock()

    def run(self, items: Sequence[Item], kind: Kind) -> list[Result]:
        """Only items of one kind share a batch."""
        own: list[tuple[Kind, Item, Future[Result]]] = [(kind, item, Future()) for item in items]
        with self._queue:
            self._waiting += own
        while not all(future.done() for *_, future in own):
            with self._device:
                self._run_oldest()
        return [future.result() for *_, future in own]

    def _run_oldest(self) -> None:
        with self._queue:
            if not self._waiting:
                return
            kind = self._waiting[0][0]
            batch = [entry for entry in self._waiting if entry[0] == kind][: self._size]
            taken = {future for *_, future in batch}
            self._waiting = [entry for entry in self._waiting if entry[2] not in taken]
        try:
            results = self._work([item for _, item, _ in batch], kind)
            for (*_, future), result in zip(batch, results, strict=True):
                future.set_result(result)
        except BaseException as error:
            for future in taken:
                if not future.done():
                    future.set_exception(error)

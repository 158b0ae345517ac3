"""Caption workers for tests."""

import threading
from contextlib import contextmanager

from lastword.processors.captions.worker import CaptionWorker
from lastword.storage.services import connect


@contextmanager
def captioning(stack, **settings):
    """In a thread, at the usual priority: beside other work, the role gets next to no CPU."""
    stop = threading.Event()
    with connect(stack.settings.model_copy(update=settings)) as services:
        thread = threading.Thread(target=CaptionWorker(services).run, args=[stop])
        thread.start()
        try:
            yield thread
        finally:
            stop.set()
            thread.join()

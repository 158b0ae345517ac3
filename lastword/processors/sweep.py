"""Find audio that no live meeting owns, such as a late chunk whose gateway died before removing it.

Audio goes only on PostgreSQL's word that its meeting is released, erased, or kept past its limit.
None is ever taken back, so a sweep needs no lock, and any number can run beside the deleter.
"""

import logging
import re
import threading

from lastword.storage import sweeps
from lastword.storage.errors import Unavailable
from lastword.storage.services import Services
from lastword.storage.sweeps import Stray

log = logging.getLogger(__name__)

# Any other folder, such as a volume's lost+found, is not Lastword's.
_MEETING_ID = re.compile(r"[0-9a-f-]{36}")
_WHY_KEPT = {
    Stray.UNKNOWN: "kept the audio of a meeting that PostgreSQL does not know",
    Stray.UNDELETABLE: "the store refuses to delete a finished meeting's audio",
}


def keep_sweeping(services: Services, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            sweep(services, stop)
        except Unavailable as outage:
            log.warning("the sweep is put off: %s", outage)
        except Exception:  # Sealing and deleting, in the same process, must go on.
            log.exception("the sweep failed")
        stop.wait(services.settings.sweep_s)


def sweep(services: Services, stop: threading.Event) -> None:
    # The store first: a meeting's row is older than its audio, so a new one never looks unknown.
    held = [name for name in services.store.folders() if _MEETING_ID.fullmatch(name)]
    with services.database.transaction() as db:
        finished = sweeps.finished(db, held)

    strays = {meeting_id: Stray.UNKNOWN for meeting_id in held if meeting_id not in finished}
    deleted = 0
    for meeting_id in filter(finished.get, held):
        if stop.is_set():
            return
        try:
            services.store.purge(f"{meeting_id}/")
        except Unavailable:
            services.store.check()  # If the store is up, the trouble is this meeting's alone.
            strays[meeting_id] = Stray.UNDELETABLE
        else:
            deleted += 1
            log.info("swept up a finished meeting's audio", extra={"meeting_id": meeting_id})

    with services.database.transaction() as db:
        news = sweeps.record(db, deleted, strays)
    for meeting_id in news:
        log.warning(_WHY_KEPT[strays[meeting_id]], extra={"meeting_id": meeting_id})

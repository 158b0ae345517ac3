"""Each window's voice embeddings. They are kept beside the audio, and so are deleted with it."""

from contextlib import suppress
from typing import TYPE_CHECKING

from lastword.processors import clips
from lastword.processors.progress import Progress
from lastword.processors.speech.device import threads
from lastword.storage import meetings
from lastword.storage.objects import Missing
from lastword.storage.services import Services
from lastword.storage.transcripts import WindowRow

if TYPE_CHECKING:
    from lastword.processors.speakers.live import LiveDiarizer


def of_window(
    services: Services,
    live: "LiveDiarizer",
    meeting_id: str,
    window: WindowRow,
    progress: Progress,
    *,
    awaited: bool = False,
) -> bytes:
    """They are made now, unless they were made during the meeting.

    Only work that is `awaited` takes all the cores. Until then they are the recogniser's.
    """
    key = f"{meeting_id}/voices/{window.run}-{window.window_no}-r{window.revision}"
    progress()
    with suppress(Missing):
        if live.is_current(voices := services.store.get(key)):
            return voices

    clip = clips.decode(services, meeting_id, window.run, window.start_ms, window.end_ms)
    voices = live.listen(clip.samples, progress, threads(services.settings) if awaited else 1)
    # Under the meeting's lock, so the write cannot land after a deletion.
    with services.database.transaction() as db:
        meetings.require_audio(db, meeting_id)
        services.store.put(key, voices)
    return voices

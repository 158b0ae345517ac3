"""The local source. One turn: from a meeting's newest audio to its captions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from lastword.processors import clips
from lastword.processors.captions.utterance import Hearing, hear
from lastword.processors.speech.network import Network
from lastword.processors.speech.phrases import PAD_MS
from lastword.storage import live
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound, Unavailable
from lastword.storage.live import Caption, Turn, TurnResult
from lastword.storage.services import Services

MAX_AUDIO_MS = 9000


@dataclass(frozen=True)
class Captioner:
    services: Services
    network: Network
    report: Callable[[str], None]

    def step(self, db: Connection) -> bool:
        if (turn := live.take_turn(db)) is None:
            return False
        result = TurnResult(turn.end_ms, [], turn.end_ms, turn.spoken)  # Should it fail: skip it.
        try:
            result = self._caption(turn)
        except (NotFound, Unavailable):
            pass
        except Exception as error:  # Its message could hold words.
            self.report(f"Some audio got no captions ({type(error).__name__}).")
        live.finish_turn(db, turn, result)
        return True

    def _caption(self, turn: Turn) -> TurnResult:
        from_ms = turn.open_ms
        if turn.end_ms - from_ms > MAX_AUDIO_MS:
            # Behind. The open caption stays as it is, and whatever else does not fit is skipped.
            from_ms = max(from_ms, turn.heard_ms, turn.end_ms - MAX_AUDIO_MS)
        hearing, captions = self._hear(turn, from_ms, turn.end_ms)
        if turn.rest and turn.rest[0] < from_ms:
            start_ms, end_ms = turn.rest
            end_ms = min(end_ms + PAD_MS, from_ms, start_ms + MAX_AUDIO_MS)
            captions += self._hear(turn, start_ms, end_ms)[1]
        spoken = Counter(turn.spoken) + Counter(hearing.spoken)
        return TurnResult(from_ms, captions, from_ms + hearing.open_ms, spoken)

    def _hear(self, turn: Turn, start_ms: int, end_ms: int) -> tuple[Hearing, list[Caption]]:
        if end_ms <= start_ms:
            return Hearing(0), []
        audio = clips.decode(self.services, turn.meeting_id, turn.run, start_ms, end_ms)
        cut_off = turn.cut_off if start_ms == turn.open_ms else None
        hearing = hear(self.network, audio.samples, turn.language, turn.spoken, cut_off)
        return hearing, [
            Caption(turn.run, start_ms + span.start_ms, start_ms + span.end_ms, text)
            for span, text in hearing.captions
        ]

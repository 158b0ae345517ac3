"""The outside source: a stream to Soniox for each watched meeting.

A stream serves one run from one offset. Whatever ends it, the next begins where PostgreSQL says
that the lines end, so a reconnect, a new run and another worker's takeover are all one case.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from lastword.processors import clips
from lastword.processors.captions import soniox
from lastword.processors.captions.tokens import Transcript
from lastword.storage import holds, live, vocabulary
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound, Unavailable
from lastword.storage.holds import Feed, Hold
from lastword.storage.live import TurnResult
from lastword.storage.services import Services

MAX_STREAMS = 20  # Each has a thread and a connection to PostgreSQL.
TICK_S = 0.1
CATCH_UP_MS = 9000  # What a first watcher gets, as from the local source.
RESEND_MS = 30_000
# Soniox may drop a stream that stays far ahead of real time, or that is silent for 20 s.
PIECE_MS = 2000
MAX_SPEED = 4
KEEP_ALIVE_S = 5
IDLE_S = 15  # An open stream is paid for, whether or not it carries audio.
RETRY_S, REFUSED_RETRY_S = 3, 30


class Streams:
    def __init__(
        self, services: Services, stop: threading.Event, report: Callable[[str], None]
    ) -> None:
        self._services, self._stop, self._report = services, stop, report
        self._threads: list[threading.Thread] = []
        self._unknown_languages: set[str | None] = set()

    def step(self, db: Connection) -> bool:
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        if len(self._threads) >= MAX_STREAMS or (hold := holds.take(db)) is None:
            return False
        self._threads.append(threading.Thread(target=self._serve, args=[hold], daemon=True))
        self._threads[-1].start()
        return True

    def _serve(self, hold: Hold) -> None:
        with suppress(Unavailable), live.session(self._services.settings) as db:
            holds.let_go(db, hold, self._stream(db, hold))

    def _stream(self, db: Connection, hold: Hold) -> float:
        """Returns how long to pause before the meeting's next stream."""
        stream = _Stream(self._services, db, hold)
        language = None if hold.language in self._unknown_languages else hold.language
        try:
            terms = vocabulary.terms_for(db, hold.meeting_id)
            with soniox.session(self._services.settings, language, terms) as session:
                while not self._stop.is_set() and stream.tick(session):
                    pass
            return 0
        except soniox.UnknownLanguage:
            self._unknown_languages.add(language)
            return 0 if language else REFUSED_RETRY_S
        except soniox.Broken as error:
            if stream.has_confirmed_audio:  # Soniox ends streams at will, and all after 300 min.
                return 0
            self._report(f"There are no captions for now. {error}")
            return REFUSED_RETRY_S if error.refused else RETRY_S
        except (NotFound, Unavailable):
            return RETRY_S
        except Exception as error:  # Its message could hold words.
            self._report(f"Some audio got no captions ({type(error).__name__}).")
            return REFUSED_RETRY_S


class _Stream:
    """Positions are relative to the run."""

    def __init__(self, services: Services, db: Connection, hold: Hold) -> None:
        self._services, self._db, self._hold = services, db, hold
        backlog_ms = RESEND_MS if hold.interrupted else CATCH_UP_MS
        self._offset_ms = self._sent_ms = max(hold.open_ms, hold.end_ms - backlog_ms)
        self._transcript = Transcript(hold.run, self._offset_ms)
        self._shown = TurnResult(hold.open_ms, [], hold.open_ms, {})
        self._has_news = False
        self._next_audio_s = self._spoke_at_s = time.monotonic()
        self._finalize_by_s: float | None = None

    @property
    def has_confirmed_audio(self) -> bool:
        return self._shown.open_ms > self._offset_ms

    def tick(self, session: soniox.Session) -> bool:
        """False when the stream has done its work."""
        if (feed := holds.renew(self._db, self._hold)) is None:
            return False
        if self._finalize_by_s is None:
            self._send(session, feed)
        elif time.monotonic() > self._finalize_by_s:
            raise soniox.Broken
        try:
            for response in session.responses(TICK_S):
                self._transcript.take(response)
                self._has_news = True
        finally:
            if self._has_news:
                self._show(feed)
        return self._has_news or not self._transcript.finalized

    def _send(self, session: soniox.Session, feed: Feed) -> None:
        now_s, waiting_ms = time.monotonic(), feed.end_ms - self._sent_ms
        is_over = waiting_ms <= 0 and (feed.complete or now_s > self._next_audio_s + IDLE_S)
        if is_over or not feed.watched or waiting_ms > 2 * RESEND_MS:  # The last: skip, not lag.
            session.finalize()
            self._finalize_by_s = now_s + soniox.PATIENCE_S
        elif waiting_ms > 0 and now_s >= self._next_audio_s:
            length_ms = min(waiting_ms, PIECE_MS)
            piece = self._sent_ms, self._sent_ms + length_ms
            decoded = clips.decode(self._services, feed.meeting_id, feed.run, *piece)
            if len(decoded.samples):  # An empty message would end the stream.
                session.send_audio(decoded.samples)
            self._sent_ms += length_ms
            self._spoke_at_s, self._next_audio_s = now_s, now_s + length_ms / 1000 / MAX_SPEED
        elif now_s > self._spoke_at_s + KEEP_ALIVE_S:
            session.keep_alive()
            self._spoke_at_s = now_s

    def _show(self, feed: Feed) -> None:
        """If a window was stored meanwhile, the next tick tries again without its words."""
        # Finalizing adds silence of Soniox's own, which is no part of the run.
        open_ms = min(self._transcript.open_ms, self._sent_ms)
        if self._transcript.finalized:
            open_ms, feed = self._sent_ms, replace(feed, end_ms=self._sent_ms)
        captions = self._transcript.captions(after_ms=feed.stored_ms)
        result = TurnResult(self._shown.open_ms, captions, open_ms, {})
        if result == self._shown or live.finish_turn(self._db, feed, result):
            self._transcript.forget_settled()
            self._shown, self._has_news = result, False

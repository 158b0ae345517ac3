"""Plays one meeting through the rules. Time passes only as the real timer would make it pass."""

from dataclasses import replace

from lastword.schemas import commands, events
from lastword.schemas.codec import decode, encode
from lastword.schemas.settings import Settings
from lastword.streams.meeting import Meeting, Policy, decide

CHUNK_MS = 5_000
START_MS = 1_800_000_000_000
WEBHOOKS = {"webhook_url": "http://127.0.0.1/hook", "webhook_secret": "whsec_" + "A" * 32}


class Scene:
    def __init__(self, confirm_speakers=True, **settings):
        settings = Settings(**{"diarizer": "none"} | settings)
        self.policy = Policy.of(settings)
        self.meeting, self.now_ms, self.log = None, START_MS, []
        self._unread = []
        self.happen(
            events.MeetingCreated,
            window_ms=self.policy.window_ms,
            confirm_speakers=confirm_speakers,
            keep_audio_ms=settings.keep_audio_s and round(settings.keep_audio_s * 1000),
        )

    def happen(self, kind, **fields):
        event = kind(meeting_id="m", at_ms=self.now_ms, **fields)
        before = self.meeting and encode(self.meeting)
        meeting, messages = decide(self.meeting, event, self.policy)
        assert before == (self.meeting and encode(self.meeting)), "decide changed its input"
        self.meeting = decode(encode(meeting), Meeting)
        assert self.meeting == meeting
        self.log += messages
        self._unread += messages

    def wait(self, seconds):
        until_ms = self.now_ms + round(seconds * 1000)
        while self.meeting.wake_at_ms and self.meeting.wake_at_ms <= until_ms:
            assert self.meeting.wake_at_ms > self.now_ms, "the timer would spin"
            self.now_ms = self.meeting.wake_at_ms
            self.happen(events.Tick)
        self.now_ms = until_ms

    def sent(self, kind=commands.Command):
        """The messages of this kind that have been sent since it was last asked for."""
        found = [message for message in self._unread if isinstance(message, kind)]
        self._unread = [message for message in self._unread if not isinstance(message, kind)]
        return found

    def one(self, kind):
        [message] = self.sent(kind)
        return message

    def windows_sent(self):
        return [command.window for command in self.sent(commands.TranscribeWindow)]

    def alerts(self):
        return [message.code for message in self.log if isinstance(message, commands.Alert)]

    @property
    def status(self):
        return self.meeting.status

    def record(self, seqs, run=0):
        self.happen(events.RunOpened, run=run)
        for seq in seqs:
            start_ms, end_ms = seq * CHUNK_MS, (seq + 1) * CHUNK_MS
            self.happen(events.ChunkStored, run=run, seq=seq, start_ms=start_ms, end_ms=end_ms)

    def end(self, last_seq):
        self.happen(events.EndRequested, last_seq=last_seq)

    def report(self, kind, command, **fields):
        self.happen(kind, job=command.job, attempt=command.attempt, **fields)

    def beat(self, command, stalled_s=0, waiting_for=None):
        stalled_ms = stalled_s * 1000
        self.report(events.JobRunning, command, stalled_ms=stalled_ms, waiting_for=waiting_for)

    def fail(self, command):
        self.report(events.JobFailed, command, error="Error")

    def transcribe(self, *windows):
        """These, or else all that have been sent."""
        for job in windows or self.sent(commands.TranscribeWindow):
            self.happen(
                events.WindowTranscribed, run=job.run, window=job.window, revision=job.revision
            )

    def give_up(self, command):
        """Fail it until it is out of attempts."""
        while True:
            self.fail(command)
            if self.sent(commands.JobGivenUp):
                return
            self.wait((self.meeting.wake_at_ms - self.now_ms) / 1000)
            command = self.one(type(command))

    def seal(self, **stored):
        """The store holds what the row knows of, unless `stored` says more of the last run."""
        self.one(commands.SealMeeting)
        runs = [
            events.StoredRun(
                run=r.index, chunks=r.chunks, highest_seq=r.highest_seq, end_ms=r.end_ms
            )
            for r in self.meeting.runs
        ]
        self.happen(
            events.MeetingSealed, runs=runs[:-1] + [replace(r, **stored) for r in runs[-1:]]
        )

    def complete(self, chunks=14):
        """Record, end and transcribe."""
        self.record(range(chunks))
        self.end(chunks - 1)
        self.transcribe()
        self.seal()
        self.transcribe()
        return self

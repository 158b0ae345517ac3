"""One meeting's whole life, all of which follows from a seed."""

from dataclasses import replace
from random import Random

from lastword.schemas.settings import Settings
from lastword.schemas.vocabulary import WebhookEvent
from lastword.streams.meeting import Policy
from tests.simulation import people
from tests.simulation.clock import DAY, HOUR, MINUTE, SECOND, START_MS, Clock
from tests.simulation.faults import Faults
from tests.simulation.gateway import Gateway
from tests.simulation.pyannoteai import PyannoteAI
from tests.simulation.storage import Storage
from tests.simulation.stream import Stream
from tests.simulation.truth import Truth

MAX_STEPS = 30_000  # Far more than any meeting needs that does come to rest.
DEFAULTS = Policy.of(Settings.model_construct())


class World:
    def __init__(self, seed):
        self.rng, self.clock, self.notes = Random(seed), Clock(), []
        self.policy, self.keep_audio_ms = _policy(self.rng), None
        if seed % 4 == 1:
            self.policy = _with_outside_services(self.policy, self.rng)
            self.keep_audio_ms = self.rng.choice((None, 5 * MINUTE, 2 * HOUR, 7 * DAY))
        self.faults = Faults(self.rng, self.clock, self.note)
        self.truth = Truth(self.clock)
        self.storage = Storage(self.rng, self.policy.window_ms)
        self.stream = Stream(self)
        self.gateway = Gateway(self)
        self.pyannoteai = PyannoteAI(self)
        self.poison = {}
        self.last_recorded_seq = None

        self.clock.start(people.hold_meeting(self))
        self.came_to_a_stop = self.clock.run(MAX_STEPS)

    def event(self, kind, **fields):
        return kind(meeting_id="m", at_ms=self.clock.now_ms, **fields)

    def note(self, what, at_ms=None):
        self.notes.append((at_ms or self.clock.now_ms, what))

    def timeline(self):
        """The faults (!), the events (>) and what the rules sent, by seconds from the start."""
        lines = [(at_ms, f"! {_brief(what)}") for at_ms, what in self.notes]
        for event, (at_ms, _, sent) in zip(self.stream.log, self.stream.decisions, strict=False):
            lines.append((at_ms, f"> {_brief(event)}"))
            lines += [(at_ms, f"    {_brief(message)}") for message in sent]
        lines.sort(key=lambda line: line[0])
        return "\n".join(f"{(at_ms - START_MS) / SECOND:12.3f} {text}" for at_ms, text in lines)


def _policy(rng):
    """The defaults, and settings that make rare moments common."""
    return replace(
        DEFAULTS,
        diarizer=rng.choice(("live", "pipeline", "none")),
        window_ms=rng.choice((10 * SECOND, MINUTE, MINUTE, 5 * MINUTE)),
        windows_at_once=rng.choice((1, 2, 8)),
        reclaims=rng.choice((1, 3, 3)),
        dead_worker_ms=rng.choice((20 * SECOND, MINUTE)),
        overdue_ms=rng.choices((MINUTE, 10 * MINUTE), (9, 1))[0],
        idle_run_ms=rng.choice((20 * SECOND, 10 * MINUTE)),
        idle_meeting_ms=rng.choices((5 * MINUTE, 12 * HOUR), (1, 4))[0],
        llm_wait_ms=rng.choice((3 * MINUTE, HOUR)),
        max_audio_age_ms=rng.choices((None, 5 * MINUTE, 24 * HOUR), (18, 1, 1))[0],
    )


def _with_outside_services(policy, rng):
    return replace(
        policy,
        diarizer=rng.choice((policy.diarizer, "pyannoteai")),
        hosted_wait_ms=rng.choice((3 * MINUTE, 30 * MINUTE)),
        webhook_events=rng.sample(list(WebhookEvent), rng.choice((0, 3, 5, 5))),
        webhook_retry_ms=rng.choice((policy.webhook_retry_ms, [5 * SECOND] * 3)),
    )


def _brief(what):
    if isinstance(what, str):
        return what
    if isinstance(what, tuple):
        return ": ".join(map(_brief, what))
    fields = {k: v for k, v in vars(what).items() if k not in ("meeting_id", "at_ms")}
    shown = (f"{k}={v}" for k, v in fields.items() if v is not False and v not in (None, "", []))
    return " ".join([type(what).__name__, *shown])

"""Metrics are read when they are asked for, from what PostgreSQL and Kafka hold anyway."""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

from lastword.gateway.metrics.catalogue import BOUNDS_S, Metric, Source
from lastword.gateway.timeline import Timeline
from lastword.schemas.topics import QUEUES, Group, Topic
from lastword.schemas.vocabulary import GapCause
from lastword.storage import lag, runs, tallies, transcripts
from lastword.storage.database import Connection
from lastword.storage.services import Services

MEASURED_AT_ONCE = 100


@dataclass
class Times:
    in_bucket: Counter[int] = field(default_factory=Counter)
    sum_s: float = 0


# A number, or one for each value of the metric's label. What is left out of those is 0.
Readings = dict[Metric, float | Mapping[Any, float] | Mapping[Any, Times]]


def from_database(services: Services) -> Readings:
    with services.database.transaction() as db:
        _measure_gaps(db)
    with services.database.snapshot() as db:
        totals = tallies.totals(db)
        idle_meeting_s = services.settings.idle_meeting_s
        return {
            Metric.OUTBOX_EVENTS: totals.outbox,
            Metric.MEETINGS: tallies.meetings_by(db, "state"),
            Metric.MEETINGS_WAITING: tallies.meetings_by(db, "waiting_for"),
            Metric.END_TO_TRANSCRIPT_SECONDS: _times(db, "transcript_ms"),
            Metric.END_TO_DELETION_SECONDS: _times(db, "deletion_ms"),
            Metric.OLDEST_AUDIO_SECONDS: tallies.oldest_audio_s(db, idle_meeting_s),
            Metric.MEETINGS_WITH_GAPS_TOTAL: totals.meetings_with_gaps,
            Metric.GAP_SECONDS_TOTAL: {
                GapCause.AUDIO_MISSING: totals.audio_missing_ms / 1000,
                GapCause.NOT_TRANSCRIBED: totals.not_transcribed_ms / 1000,
            },
            Metric.RETRIES_TOTAL: totals.retries,
            Metric.RECLAIMS_TOTAL: totals.reclaims,
            Metric.STRAY_MEETINGS: tallies.strays(db),
            Metric.SWEPT_MEETINGS_TOTAL: totals.swept,
            Metric.SWEEP_AGE_SECONDS: totals.sweep_age_s,
        }


def from_kafka(services: Services) -> Readings:
    def read(group: Group) -> list[lag.Position]:
        unread = (Topic.DEAD_LETTERS, Topic.ALERTS) if group is Group.STREAM else ()
        return list(lag.positions(services.settings, group, QUEUES[group] + unread).values())

    lags, taken, ends = Counter[Topic](), Counter[Topic](), Counter[Topic]()
    with ThreadPoolExecutor(len(Group)) as threads:
        for positions in threads.map(read, Group):
            for position in positions:
                lags[position.topic] += position.lag
                taken[position.topic] += position.taken
                ends[position.topic] += position.end
    members = services.bus.members()
    return {
        Metric.CONSUMERS: {group: len(members[group]) for group in Group},
        Metric.QUEUE_LAG: lags,
        Metric.QUEUE_TAKEN_TOTAL: taken,
        Metric.DEAD_LETTERS_TOTAL: ends[Topic.DEAD_LETTERS],
        Metric.ALERTS_TOTAL: ends[Topic.ALERTS],
    }


def from_store(services: Services) -> Readings:
    services.store.check()
    return {}


def _measure_gaps(db: Connection) -> None:
    """Once for each meeting, and by the code that shows them to its owner."""
    for meeting_id in tallies.gaps_to_measure(db, MEASURED_AT_ONCE):
        windows = transcripts.windows(db, meeting_id)
        gaps_ms = Counter[GapCause]()
        for gap in Timeline(runs.of(db, meeting_id), windows, complete=True).gaps():
            gaps_ms[gap.cause] += gap.end_ms - gap.start_ms
        tallies.note_gaps(db, meeting_id, gaps_ms)


def _times(db: Connection, column: Literal["transcript_ms", "deletion_ms"]) -> dict[Source, Times]:
    found = {source: Times() for source in Source}
    for is_upload, bucket, count, sum_ms in tallies.times_from_end(db, column, BOUNDS_S):
        times = found[Source.UPLOAD if is_upload else Source.RECORDING]
        times.in_bucket[bucket] = count
        times.sum_s += sum_ms / 1000
    return found

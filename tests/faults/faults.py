"""The faults. Each takes the `Trial`, and returns once it has stopped doing harm."""

import errno
import time
from contextlib import contextmanager, suppress

import psutil
from confluent_kafka import OFFSET_END, Producer
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from lastword.schemas.codec import Undecodable, decode
from lastword.schemas.events import Event, JobRunning
from lastword.schemas.topics import Group, Topic
from tests.faults import tones
from tests.faults.checks import lines, stale_rows
from tests.faults.cluster import PATIENCE_S, SERVERS
from tests.faults.traffic import Script
from tests.waiting import eventually

STREAMS = ("stream-0", "stream-1")


def kill_gateway(trial):
    trial.kill(f"gateway-{trial.chance.randrange(2)}")


def kill_stream(trial):
    trial.kill(trial.chance.choice(STREAMS))


def kill_recogniser(trial):
    with _long_job(trial) as worker:
        trial.kill(worker)


def kill_uploads(trial):
    _kill_as_it_starts_a_job(trial, "uploads-0", "split")


def kill_speakers(trial):
    _kill_as_it_starts_a_job(trial, "speakers-0", "diarize")


def kill_minutes(trial):
    _kill_as_it_starts_a_job(trial, "minutes-0", "minutes")


def kill_housekeeping(trial):
    _kill_as_it_starts_a_job(trial, "housekeeping-0", trial.chance.choice(["seal", "delete"]))


def kill_kafka(trial):
    trial.kill("kafka")


def kill_postgres(trial):
    trial.kill("postgres")


def kill_any_role(trial):
    """At no moment in particular, so also while it starts or recovers."""
    trial.kill(trial.chance.choice(trial.cluster.names))


def kill_everything(trial):
    trial.kill(*SERVERS, *trial.cluster.names)


def frozen_stream_wakes(trial):
    """It wakes with events in hand that the other worker has since dealt with, and gone past."""
    cluster = trial.cluster
    cluster.wait_until_whole()
    zombie = cluster.process(trial.chance.choice(STREAMS))
    trial.burst()
    time.sleep(trial.chance.uniform(0.2, 0.6))
    zombie.suspend()
    try:
        eventually(lambda: len(cluster.members(Group.STREAM)) == 1, PATIENCE_S)
        trial.settle()
    finally:
        zombie.resume()
    eventually(lambda: len(cluster.members(Group.STREAM)) == 2, PATIENCE_S)
    trial.complain("no_stale_row_is_written", stale_rows(cluster))
    cluster.kill(*STREAMS)


def rebalance_during_a_long_job(trial):
    cluster = trial.cluster
    cluster.wait_until_whole()
    with _long_job(trial) as worker:
        before = cluster.members(Group.RECOGNISER)
        cluster.process("recogniser-1" if worker == "recogniser-0" else "recogniser-0").terminate()
        time.sleep(cluster.settings.dead_worker_s + 2)
        eventually(lambda: cluster.members(Group.RECOGNISER) - before, PATIENCE_S)


def postgres_away_after_end(trial):
    server = trial.cluster.process("postgres")
    _just_after_end(trial)
    server.suspend()  # First, so that it starts no more of them.
    processes = [server, *server.children()]
    try:
        _each(processes, psutil.Process.suspend)
        time.sleep(trial.outage_s)
    finally:
        _each(processes, psutil.Process.resume)


def store_away_after_end(trial):
    _just_after_end(trial)
    trial.cluster.settings.audio_dir.unlink()
    time.sleep(trial.outage_s)
    trial.cluster.settings.audio_dir.symlink_to(trial.cluster.store)


def kafka_away_after_end(trial):
    broker = trial.cluster.process("kafka")
    _just_after_end(trial)
    broker.suspend()
    try:
        time.sleep(trial.outage_s)
    finally:
        broker.resume()


def full_disk(trial):
    """The one disk that holds the audio, Kafka's log, PostgreSQL's files and everyone's logs."""
    folder = trial.cluster.settings.data_dir
    assert folder.is_mount(), "only a disk of the trial's own may be filled"
    _just_after_end(trial)
    with (folder / "ballast").open("wb", buffering=0) as ballast:
        for _ in range(round(trial.outage_s / 4 / 0.1)):  # Room that others free is taken too.
            _fill(ballast)
            time.sleep(0.1)
    (folder / "ballast").unlink()


def job_kills_its_workers(trial):
    """The one fault that must cost words: those of that window, reported as a gap."""
    script = Script(tones.speak([*range(5), tones.POISON, *range(6, 12)]))
    trial.cluster.wait_until_whole()
    meeting = trial.traffic.begin(script)
    trial.traffic.wait_for([meeting], 2 * PATIENCE_S)
    export = script.expected = trial.traffic.export(meeting)
    gaps = [(gap["start_ms"], gap["end_ms"]) for gap in export["gaps"]]
    outside = [n for n in range(12) if not any(a <= n * 1000 + 800 < b for a, b in gaps)]
    heard = [text for *_, text in lines(export)]
    if len(gaps) != 1 or len(outside) < 4 or heard != [f"word{n}" for n in outside]:
        trial.complain("a_deadly_job_costs_only_its_window", [f"{gaps}: {heard}"])


def undecodable_event(trial):
    producer = Producer(trial.cluster.kafka)
    for topic in (Topic.EVENTS, Topic.WINDOW_TRANSCRIBE, Topic.AUDIO_DELETE):
        partition = trial.chance.randrange(trial.cluster.settings.kafka_partitions)
        junk = trial.chance.choice([None, b"", b"\0\0\0\0\1", trial.chance.randbytes(40)])
        producer.produce(topic, junk, partition=partition)
    assert not producer.flush(PATIENCE_S)


def recovery_from_a_compacted_changelog(trial):
    cluster = trial.cluster
    cluster.wait_until_whole()
    first = {(record.partition(), record.offset()) for record in cluster.records(Topic.TABLE)}
    _configure(cluster, "broker", "1", {"log.cleaner.backoff.ms": "1000"})
    eager = {"segment.ms": "1000", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "0"}
    _configure(cluster, "topic", Topic.TABLE, eager)

    def thinned():
        time.sleep(1)
        left = {(record.partition(), record.offset()) for record in cluster.records(Topic.TABLE)}
        return (
            len({partition for partition, _ in first - left}) == cluster.settings.kafka_partitions
        )

    trial.burst()
    eventually(thinned, PATIENCE_S)
    cluster.kill(*STREAMS)
    _configure(cluster, "topic", Topic.TABLE, dict.fromkeys(eager))


KILLS = (
    kill_gateway,
    kill_stream,
    kill_recogniser,
    kill_uploads,
    kill_speakers,
    kill_minutes,
    kill_housekeeping,
    kill_kafka,
    kill_postgres,
)


@contextmanager
def _long_job(trial):
    """Yields the name of a recogniser whose job lasts as long as the block."""
    cluster, folder = trial.cluster, trial.cluster.settings.data_dir
    (folder / "hold").touch()
    trial.traffic.begin(trial.scripts[0])
    [held] = eventually(lambda: list(folder.glob("held-*")), PATIENCE_S)
    try:
        yield (
            "recogniser-0" if held.name == f"held-{cluster.pid('recogniser-0')}" else "recogniser-1"
        )
    finally:
        held.unlink()


def _kill_as_it_starts_a_job(trial, name, job):
    def started():
        while (record := reader.poll(1)) is not None:
            with suppress(Undecodable):
                event = decode(record.value(), Event)
                if isinstance(event, JobRunning) and event.job.startswith(job):
                    return True
        return False

    with trial.cluster.reader() as reader:
        reader.assign(trial.cluster.partitions(Topic.EVENTS, OFFSET_END))
        trial.traffic.begin(trial.scripts[-1])
        eventually(started, PATIENCE_S)
        trial.kill(name)


def _just_after_end(trial):
    meeting = trial.traffic.begin(trial.scripts[0])
    eventually(lambda: meeting.ended, PATIENCE_S)


def _fill(file):
    try:
        while True:
            file.write(bytes(1024**2))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise


def _each(processes, action):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


def _configure(cluster, kind, name, values):
    """A value of None goes back to its default."""
    entries = [
        ConfigEntry(
            key, value, incremental_operation=AlterConfigOpType["SET" if value else "DELETE"]
        )
        for key, value in values.items()
    ]
    resource = ConfigResource(kind, str(name), incremental_configs=entries)
    cluster.admin.incremental_alter_configs([resource])[resource].result()

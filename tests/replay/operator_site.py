"""An installation as its operator meets it, and the accidents that call for a replay."""

import subprocess
import sys
from contextlib import closing, contextmanager

import psycopg
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from typer.testing import CliRunner

from lastword.cli.main import app
from lastword.cli.replay.log import Log, Start
from lastword.schemas.codec import decode
from lastword.schemas.message import Message
from lastword.schemas.topics import Topic
from lastword.storage.services import connect
from tests.integration.saboteur import hum
from tests.waiting import eventually


class Site:
    def __init__(self, stack, chat, recogniser):
        self.stack, self.chat, self.recogniser = stack, chat, recogniser
        self._kafka = {"bootstrap.servers": stack.settings.kafka_servers}
        self._prefix = stack.settings.kafka_prefix
        self._stream = None

    def replay(self, *arguments, exit_code=0):
        """From a shell that knows only the data folder, and so has every rule's default."""
        variables = {"LASTWORD_DATA_DIR": str(self.stack.settings.data_dir)}
        result = CliRunner().invoke(
            app, ["replay", *arguments], env=variables, catch_exceptions=False
        )
        assert exit_code in (None, result.exit_code), result.output
        return result.output

    def start_stream(self, **variables):
        command = [sys.executable, "-m", "lastword", "run", "stream"]
        self._stream = subprocess.Popen(command, env=self.stack.environment | variables)

    def stop_stream(self):
        self._stream.terminate()
        self._stream.wait(30)

    def ended(self, seconds=6):
        meeting, chunks = self.stack.api.create(), hum(seconds)
        meeting.record(chunks)
        meeting.end(chunks)
        return meeting

    def finished(self, model="ok"):
        self.chat.behaviour = model
        meeting = self.ended()
        meeting.finished()
        self.settle(meeting)
        self.chat.behaviour = "ok"
        return meeting

    @contextmanager
    def log(self):
        with connect(self.stack.settings) as services, closing(Log(services)) as log:
            yield log

    def row(self, meeting):
        with self.log() as log:
            return log.table(meeting.id).get(meeting.id)

    def records(self, topic, meeting):
        with self.log() as log:
            return list(log.scan(topic, Start(), meeting.id))

    def messages(self, topic, meeting):
        return [decode(record.value, Message) for record in self.records(topic, meeting)]

    def settle(self, meeting):
        """Until the stream processor has decided all of the meeting's events."""

        def caught_up():
            last, row = self.records(Topic.EVENTS, meeting)[-1], self.row(meeting)
            return row if row and row.log_offset >= last.offset else None

        return eventually(caught_up)

    def wait_for_commit(self, meeting):
        """Until then, a restarted stream processor would decide these events again by itself."""
        row = self.settle(meeting)
        with self.log() as log:
            eventually(lambda: log.committed(row.log_partition) > row.log_offset)
        return row

    def sql(self, query, *values):
        url = self.stack.settings.database_url.get_secret_value()
        with psycopg.connect(url, autocommit=True) as db:
            cursor = db.execute(query, values)
            return cursor.fetchall() if cursor.description else None

    def produce(self, topic, key, value, partition):
        producer = Producer(self._kafka)
        producer.produce(self._prefix + topic, value, key.encode(), partition)
        assert producer.flush(30) == 0

    def wipe(self, topic):
        admin = AdminClient(self._kafka)
        [deleted] = admin.delete_topics([self._prefix + topic]).values()
        deleted.result()
        eventually(lambda: not self._has(topic))
        with self.log() as log:
            log.services.bus.create_topics()
        eventually(lambda: self._has(topic))

    def expire_events_before(self, record):
        where = TopicPartition(self._prefix + Topic.EVENTS, record.partition, record.offset)
        admin = AdminClient(self._kafka)
        [deleted] = admin.delete_records([where]).values()
        deleted.result()

    def _has(self, topic):
        return self._prefix + topic in AdminClient(self._kafka).list_topics(timeout=30).topics

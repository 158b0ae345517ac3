"""What must hold for every meeting, whatever was done to the stack. Each says what is wrong."""

from itertools import pairwise

from lastword.schemas.codec import decode
from lastword.schemas.topics import Topic
from lastword.streams.meeting import Meeting


def lines(export):
    return [(line["start_ms"], line["end_ms"], line["text"]) for line in export["segments"]]


def comes_to_rest(meeting, store):
    if not meeting.finished_s or meeting.export["state"] != "awaiting_review":
        return f"it is {meeting.export['state']}: {meeting.export['notices']}"
    return None


def nothing_is_refused(meeting, store):
    return meeting.refusals


def no_acknowledged_chunk_is_lost(meeting, store):
    short_ms = meeting.script.expected["duration_ms"] - meeting.export["duration_ms"]
    holes = [gap for gap in meeting.export["gaps"] if gap["cause"] == "audio_missing"]
    return holes or (short_ms and f"it is {short_ms} ms short")


def no_audio_is_deleted_early(meeting, store):
    then, now = meeting.lines_when_audio_went, [text for *_, text in lines(meeting.export)]
    return meeting.finished_s and then != now and f"the audio went when the transcript was {then}"


def no_audio_is_left_behind(meeting, store):
    return [path.name for path in (store / meeting.id).rglob("*") if path.is_file()]


def no_segment_is_doubled(meeting, store):
    return [b for a, b in pairwise(sorted(lines(meeting.export))) if b[0] < a[1]]


def the_speech_is_the_same_as_with_no_faults(meeting, store):
    expected, got = meeting.script.expected, meeting.export
    gaps = got["gaps"] != expected["gaps"] and got["gaps"]
    return sorted(set(lines(expected)) ^ set(lines(got))) or gaps


CHECKS = (
    comes_to_rest,
    nothing_is_refused,
    no_acknowledged_chunk_is_lost,
    no_audio_is_deleted_early,
    no_audio_is_left_behind,
    no_segment_is_doubled,
    the_speech_is_the_same_as_with_no_faults,
)


def stale_rows(cluster):
    """The rows in the changelog that come after a newer one, and would win at a recovery."""
    newest, stale = {}, []
    for record in cluster.records(Topic.TABLE):
        if record.value():
            row = decode(record.value(), Meeting)
            if row.log_offset < newest.get(row.id, 0):
                stale.append(f"{row.id}: event {row.log_offset} after {newest[row.id]}")
            newest[row.id] = max(row.log_offset, newest.get(row.id, 0))
    return stale

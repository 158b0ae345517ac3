"""The timer's half of the rules: a tick is sent when a meeting's next deadline passes."""

from collections.abc import Collection

from lastword.streams.meeting import Meeting

# A tick that is still on its way is not sent again this soon.
REPEAT_MS = 5_000


class Alarms:
    def __init__(self) -> None:
        self._wake_at_ms: dict[tuple[int, str], int] = {}

    def set(self, meeting: Meeting) -> None:
        key = meeting.log_partition, meeting.id
        if meeting.wake_at_ms is None:
            self._wake_at_ms.pop(key, None)
        else:
            self._wake_at_ms[key] = meeting.wake_at_ms

    def ring(self, now_ms: int, partitions: Collection[int]) -> list[str]:
        """The meetings that are due, in the partitions that this worker still owns."""
        due = [key for key, at in self._wake_at_ms.items() if at <= now_ms and key[0] in partitions]
        self._wake_at_ms.update(dict.fromkeys(due, now_ms + REPEAT_MS))
        return [meeting_id for _, meeting_id in due]

from dataclasses import dataclass, field

from lastword.schemas.commands import Alert
from lastword.schemas.message import Message
from lastword.streams.meeting.policy import Policy
from lastword.streams.meeting.row import Meeting


@dataclass
class Turn:
    """One decision in the making: a private copy of the row, and what is to be sent."""

    meeting: Meeting
    policy: Policy
    messages: list[Message] = field(default_factory=list)

    def elapsed(self, wait_ms: int, *, since_ms: int) -> bool:
        """Whether a wait is over. If it is not, the meeting will be woken when it is.

        A rule states its wait in this one place, and needs no timer of its own.
        """
        deadline_ms = since_ms + wait_ms
        if deadline_ms <= self.meeting.now_ms:
            return True
        self.meeting.wake_at_ms = min(deadline_ms, self.meeting.wake_at_ms or deadline_ms)
        return False

    def alert(self, code: str, detail: str) -> None:
        self.messages.append(Alert(meeting_id=self.meeting.id, code=code, detail=detail))

"""The rules, as one pure function: `decide(meeting, event, policy) -> (meeting, messages)`."""

from lastword.streams.meeting.decide import decide
from lastword.streams.meeting.policy import Policy, PolicyApplied
from lastword.streams.meeting.repairs import RowRestored
from lastword.streams.meeting.row import Meeting

__all__ = ["Meeting", "Policy", "PolicyApplied", "RowRestored", "decide"]

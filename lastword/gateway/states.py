"""A meeting's state. PostgreSQL is ahead of the stream processor on all that people do, so the
two are joined, and a caller always sees its own change."""

from lastword.schemas.vocabulary import RECORDING_STATES, State
from lastword.storage import review, runs
from lastword.storage.database import Connection
from lastword.storage.meetings import MeetingRow


def state_of(db: Connection, meeting: MeetingRow) -> State:
    status = meeting.status
    if status is None or status.state in RECORDING_STATES:
        return State.ENDED if meeting.ended else _recording_state(db, meeting)
    if status.minutes_request < meeting.minutes_request:
        return State.SUMMARIZING
    if status.state is State.AWAITING_SPEAKERS and meeting.speakers_confirmed:
        return State.SUMMARIZING
    if status.state in (State.AWAITING_REVIEW, State.CONFIRMED):
        confirmed = meeting.confirmed_at and not review.changes(db, meeting.id)
        return State.CONFIRMED if confirmed else State.AWAITING_REVIEW
    return status.state


def _recording_state(db: Connection, meeting: MeetingRow) -> State:
    its_runs = runs.of(db, meeting.id)
    if not its_runs:
        return State.NOT_STARTED
    return State.IN_PROGRESS if its_runs[-1].open else State.PAUSED

"""Jobs that were given up, and messages that were rejected."""

from collections.abc import Iterator

from lastword.cli.replay.findings import Finding, Outcome, Verdict
from lastword.cli.replay.log import Start
from lastword.cli.replay.rebuild import Rebuild
from lastword.cli.replay.sender import NO_ROW, Sender
from lastword.cli.replay.timeline import clock
from lastword.schemas.codec import Undecodable, decode
from lastword.schemas.commands import Command, JobGivenUp, MessageRejected
from lastword.schemas.events import Event, JobRevived, WindowRef
from lastword.schemas.message import Message
from lastword.schemas.topics import Topic
from lastword.schemas.vocabulary import Failure
from lastword.streams.meeting import Meeting, Policy, decide
from lastword.streams.meeting.row import Phase

_DONE = "it has since been done or replaced"


def dead_letters(sender: Sender, start: Start) -> Iterator[Finding]:
    """Oldest first. A job that was given up twice is listed, and sent, once."""
    records = sender.log.scan(Topic.DEAD_LETTERS, start, sender.meeting_id)
    letters: dict[str, tuple[int, JobGivenUp | MessageRejected]] = {}
    for record in sorted(records, key=lambda record: record.at_ms):
        try:
            letter = decode(record.value, Message)
        except Undecodable as error:
            yield Finding(clock(record.at_ms), Verdict.CANNOT, f"the letter is {error}")
            continue
        if isinstance(letter, JobGivenUp):
            letters[f"{letter.meeting_id} {letter.job} given up"] = record.at_ms, letter
        elif isinstance(letter, MessageRejected):
            where = f"{letter.topic}[{letter.partition}] at {letter.offset}"
            letters[f"{where} rejected"] = record.at_ms, letter

    for what, (at_ms, it) in letters.items():
        outcome = _revive(sender, it) if isinstance(it, JobGivenUp) else _readmit(sender, it)
        yield Finding(f"{clock(at_ms)} {what} ({it.reason})", *outcome)


def _revive(sender: Sender, letter: JobGivenUp) -> Outcome:
    """The rules say whether it can run again."""
    facts, row = sender.facts(letter.meeting_id), sender.table.get(letter.meeting_id)
    if facts.absence:
        return Verdict.LEAVE, facts.absence
    if row is None:
        return NO_ROW
    if (job := row.job(letter.job)) and job.phase is not Phase.GIVEN_UP:
        return Verdict.LEAVE, "it is being tried again"
    revived = JobRevived(meeting_id=row.id, job=letter.job)
    _, messages = decide(row, revived, Policy.of(sender.log.services.settings))
    for command in messages:
        if isinstance(command, Command) and command.job == letter.job:
            return sender.send(revived, command)
    if not _is_missed(letter.job, row):
        return Verdict.LEAVE, _DONE
    reason = facts.closure or "the meeting has gone on without it"
    return Verdict.CANNOT, f"it cannot run again: {reason}"


def _is_missed(job: str, row: Meeting) -> bool:
    """Whether the meeting still lacks what this job would have made."""
    match job.split("-"):
        case ["window", run, window, _]:
            return WindowRef(run=int(run), window=int(window)) in row.lost_windows
        case ["assemble" | "submit" | "diarize", _]:
            return row.speakers_problem is not None
        case ["minutes" | "trim" | "webhook", *_]:
            return False  # Or the rules would have sent it.
        case _:
            return row.failure in (Failure.UPLOAD, Failure.FINALIZING)


def _readmit(sender: Sender, letter: MessageRejected) -> Outcome:
    """After an upgrade, a message may be understood that was not before."""
    log = sender.log
    topic = Topic(letter.topic.removeprefix(log.services.bus.prefix))
    record = next(log.read(topic, letter.partition, letter.offset), None)
    if record is None or record.offset != letter.offset:
        return Verdict.CANNOT, "it is gone from the log"
    try:
        message = decode(record.value, Event if topic is Topic.EVENTS else Command)
    except Undecodable as error:
        return Verdict.CANNOT, f"it is still {error}"
    if isinstance(message, Command):
        verdict, text = sender.send_if_awaited(message, sender.table.get(message.meeting_id))
        return verdict, text or _DONE
    if message.meeting_id != record.meeting_id:
        return Verdict.CANNOT, "its key is not its meeting's, so Lastword did not write it"
    # Sent again, it would be out of order. Deciding the meeting anew puts it in its place.
    [finding] = Rebuild(log, sender.apply).run(message.meeting_id, Start())
    return finding.verdict, finding.text or "deciding the meeting anew changes nothing"

"""Record what an event says, then do whatever has become due."""

from lastword.schemas import events
from lastword.schemas.message import Message
from lastword.schemas.vocabulary import Abandonment
from lastword.streams.meeting import (
    deletion,
    ending,
    jobs,
    keeping,
    minutes,
    repairs,
    runs,
    speakers,
    status,
    watchdogs,
    webhooks,
    windows,
)
from lastword.streams.meeting.policy import Policy
from lastword.streams.meeting.row import Meeting
from lastword.streams.meeting.turn import Turn


def decide(
    meeting: Meeting | None, event: events.Event, policy: Policy
) -> tuple[Meeting, list[Message]]:
    if isinstance(event, repairs.RowRestored) and repairs.takes_over(meeting, event):
        meeting = event.row
    meeting = meeting.copy() if meeting else _new_meeting(event, policy)
    meeting.now_ms = max(meeting.now_ms, event.at_ms)
    ending.notice_downtime(meeting)
    meeting.wake_at_ms = None
    turn = Turn(meeting, policy)
    _record(turn, event)
    _advance(turn)
    return meeting, turn.messages


def _new_meeting(event: events.Event, policy: Policy) -> Meeting:
    created = event if isinstance(event, events.MeetingCreated) else None
    return Meeting(
        id=event.meeting_id,
        window_ms=created.window_ms if created else policy.window_ms,
        speakers_confirmed=bool(created and not created.confirm_speakers),
        keep_audio_ms=(created.keep_audio_ms or None) if created else None,
        now_ms=event.at_ms,
        active_at_ms=event.at_ms,
    )


def _record(turn: Turn, event: events.Event) -> None:
    meeting = turn.meeting
    match event:
        case events.Tick():
            pass
        case events.DeletionRefused():
            deletion.refused(turn, event)
        case events.JobReturned(job=ending.SEAL):
            ending.postpone_seal(meeting, event)
        case events.MinutesFailed():
            minutes.failed(turn, event)
        case events.DiarizerAway():
            speakers.outwait(turn, event)
        case events.JobReport():
            jobs.hear(turn, event)
        case events.UploadSplit():
            runs.finish_upload(meeting, event.run, event.last_seq)
        case events.WindowTranscribed():
            windows.settle(turn, event)
        case events.MeetingSealed():
            ending.reconcile(meeting, event)
        case events.AudioAssembled():
            speakers.assembled(meeting, event)
        case events.DiarizationSubmitted() | events.DiarizationAnswered():
            speakers.submitted(meeting, event)
        case events.Diarized():
            speakers.diarized(meeting, event)
        case events.SpeakersConfirmed():
            meeting.speakers_confirmed = True
        case events.MinutesRequested():
            minutes.requested(meeting, event)
        case events.MinutesWritten():
            minutes.written(meeting, event)
        case events.MeetingConfirmed():
            meeting.confirmed = True
            keeping.stop(meeting)
        case events.MeetingEdited():
            meeting.confirmed = False
        case events.AudioTrimmed():
            keeping.trimmed(meeting, event)
        case events.AudioDeleted():
            deletion.deleted(meeting)
        case events.AudioAbandoned():
            ending.abandon(meeting, Abandonment.OWNER)
        case events.MeetingErased():
            deletion.erase(meeting)
        case events.WebhookDelivered():
            webhooks.delivered(meeting, event)
        case events.JobRevived():
            repairs.revive(turn, event)
        case repairs.RowRestored():
            if meeting.log_offset == event.row.log_offset:
                repairs.resume(turn)
        case _ if not meeting.sealed:  # The seal has counted all the audio that there is.
            _record_recording(turn, event)
        case events.UploadStored() if not meeting.erased:
            runs.add_unheard_upload(meeting, event.run)


def _record_recording(turn: Turn, event: events.Event) -> None:
    meeting = turn.meeting
    meeting.active_at_ms = meeting.now_ms
    match event:
        case events.RunOpened():
            runs.reach(meeting, event.run)
        case events.ChunkStored():
            runs.add_chunk(meeting, event)
        case events.RunClosed():
            runs.close(meeting, runs.reach(meeting, event.run), event.last_seq)
        case events.UploadStored():
            runs.add_upload(turn, event.run)
            ending.end(meeting)
        case events.EndRequested():
            ending.end(meeting, event.last_seq)


def _advance(turn: Turn) -> None:
    meeting = turn.meeting
    watchdogs.end_idle_meeting(turn)
    watchdogs.enforce_max_audio_age(turn)
    jobs.watch(turn)
    ending.fail_when_given_up(meeting)

    if meeting.sealed:
        ending.finalize(turn)
    else:
        for run in meeting.runs:
            windows.send_complete_windows(turn, run)
        ending.seal_when_waited_for(turn)
    speakers.diarize_when_transcribed(turn)
    keeping.keep_for_review(turn)
    deletion.delete_when_done(turn)
    minutes.write_when_speakers_are_settled(turn)

    watchdogs.alert_on_held_audio(turn)
    status.publish_if_changed(turn)
    webhooks.announce(turn)
    jobs.watch(turn)  # The jobs that have just started have deadlines too.

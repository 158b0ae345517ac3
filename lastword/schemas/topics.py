"""The topics, and which message goes where."""

from enum import StrEnum

from lastword.schemas import commands
from lastword.schemas.events import Event
from lastword.schemas.message import Message


class Topic(StrEnum):
    EVENTS = "meeting-events"
    TABLE = "meeting-table-changelog"
    STATUS = "meeting-status"
    POLICIES = "stream-policies"
    UPLOAD_SPLIT = "upload-split"
    WINDOW_TRANSCRIBE = "window-transcribe"
    UPLOAD_TRANSCRIBE = "upload-transcribe"
    MEETING_SEAL = "meeting-seal"
    TAIL_FINALIZE = "tail-finalize"
    VOICE_EMBED = "voice-embed"
    AUDIO_ASSEMBLE = "audio-assemble"
    DIARIZE = "diarize"
    MINUTES_GENERATE = "minutes-generate"
    AUDIO_DELETE = "audio-delete"
    WEBHOOK_DELIVER = "webhook-deliver"
    ALERTS = "meeting-alerts"
    DEAD_LETTERS = "dead-letters"


class Group(StrEnum):
    """The consumer groups."""

    STREAM = "lastword-stream"
    RECOGNISER = "lastword-recogniser"
    UPLOADS = "lastword-uploads"
    SPEAKERS = "lastword-speakers"
    MINUTES = "lastword-minutes"
    HOUSEKEEPING = "lastword-housekeeping"
    STATUS = "lastword-status"
    WEBHOOKS = "lastword-webhooks"


# What each group reads.
QUEUES: dict[Group, tuple[Topic, ...]] = {
    Group.STREAM: (Topic.EVENTS,),
    Group.RECOGNISER: (Topic.TAIL_FINALIZE, Topic.WINDOW_TRANSCRIBE, Topic.UPLOAD_TRANSCRIBE),
    Group.UPLOADS: (Topic.AUDIO_ASSEMBLE, Topic.UPLOAD_SPLIT),
    Group.SPEAKERS: (Topic.DIARIZE, Topic.VOICE_EMBED),
    Group.MINUTES: (Topic.MINUTES_GENERATE,),
    Group.HOUSEKEEPING: (Topic.MEETING_SEAL, Topic.AUDIO_DELETE),
    Group.STATUS: (Topic.STATUS,),
    Group.WEBHOOKS: (Topic.WEBHOOK_DELIVER,),
}

COMPACTED = frozenset({Topic.TABLE, Topic.STATUS, Topic.POLICIES})

_TOPIC_OF: dict[type[Message], Topic] = {
    commands.SplitUpload: Topic.UPLOAD_SPLIT,
    commands.TranscribeWindow: Topic.WINDOW_TRANSCRIBE,
    commands.TranscribeUploadWindow: Topic.UPLOAD_TRANSCRIBE,
    commands.SealMeeting: Topic.MEETING_SEAL,
    commands.FinalizeWindow: Topic.TAIL_FINALIZE,
    commands.EmbedVoices: Topic.VOICE_EMBED,
    commands.AssembleAudio: Topic.AUDIO_ASSEMBLE,
    commands.SubmitDiarization: Topic.DIARIZE,
    commands.Diarize: Topic.DIARIZE,
    commands.GenerateMinutes: Topic.MINUTES_GENERATE,
    commands.DeleteAudio: Topic.AUDIO_DELETE,
    commands.DeliverWebhook: Topic.WEBHOOK_DELIVER,
    commands.MeetingStatus: Topic.STATUS,
    commands.Alert: Topic.ALERTS,
    commands.JobGivenUp: Topic.DEAD_LETTERS,
    commands.MessageRejected: Topic.DEAD_LETTERS,
}


def topic_of(message: Message) -> Topic:
    return Topic.EVENTS if isinstance(message, Event) else _TOPIC_OF[type(message)]


def key_of(message: Message) -> bytes:
    """A meeting's messages keep their order, but its jobs spread over all the workers."""
    if isinstance(message, commands.Command):
        return f"{message.meeting_id}/{message.job}".encode()
    return message.meeting_id.encode()

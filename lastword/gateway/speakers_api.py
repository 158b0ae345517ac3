"""Name, merge and confirm speakers, and correct the transcript's lines."""

from fastapi import APIRouter

from lastword.gateway import views
from lastword.gateway.access import Backend, MeetingId, User, change, editing
from lastword.gateway.models import SeenMeeting, Speaker, SpeakerCard, SpeakerChoices
from lastword.gateway.names import Names
from lastword.gateway.quotes import telling_quotes
from lastword.gateway.requests import Id, Merge, SegmentEdit, SpeakerName
from lastword.gateway.seen import Show
from lastword.schemas.vocabulary import ChangeKind
from lastword.storage import meetings, review, segments, speakers
from lastword.storage.errors import Conflict

router = APIRouter(prefix="/api/meetings/{meeting_id}", tags=["speakers"])


@router.get("/speakers")
def get_speakers(meeting_id: MeetingId, user: User, services: Backend) -> SpeakerChoices:
    """Each speaker's most telling quotes, and the names from the caller's meetings."""
    export = views.export(services.database, meeting_id, absent=[])
    quotes = telling_quotes(export.segments)
    cards = [
        SpeakerCard(
            **dict(speaker),
            speech_ms=sum(
                s.end_ms - s.start_ms for s in export.segments if s.speaker == speaker.id
            ),
            quotes=quotes.get(speaker.id, []),
        )
        for speaker in export.speakers
    ]
    with services.database.transaction() as db:
        return SpeakerChoices(speakers=cards, known_names=speakers.known_names(db, user))


@router.post("/speakers")
def add_speaker(meeting_id: MeetingId, new: SpeakerName, services: Backend) -> Speaker:
    """Add a speaker who was not told apart, so that lines can be given to them."""
    with editing(services, meeting_id) as (db, _):
        (speaker_id,) = speakers.add(db, meeting_id, 1)
        speakers.rename(db, meeting_id, speaker_id, new.name or None)
    return Speaker(id=speaker_id, name=new.name or None)


@router.post("/speakers/confirm")
def confirm_speakers(meeting_id: MeetingId, services: Backend, show: Show) -> SeenMeeting:
    """Let the minutes start. This also skips the step; speakers can still be named later."""
    with change(services, meeting_id) as db:
        if not meetings.lock(db, meeting_id).speakers_confirmed:
            review.confirm_speakers(db, meeting_id)
    return show()


@router.patch("/speakers/{speaker_id}")
def name_speaker(
    meeting_id: MeetingId, speaker_id: Id, new: SpeakerName, services: Backend
) -> Speaker:
    """The transcript and the minutes show the name at once. An empty name removes it."""
    name = new.name or None
    with editing(services, meeting_id) as (db, meeting):
        before = speakers.get(db, meeting_id, speaker_id).name
        if name != before:
            speakers.rename(db, meeting_id, speaker_id, name)
            review.note(db, meeting, ChangeKind.SPEAKER_NAME, speaker_id, before, name)
    return Speaker(id=speaker_id, name=name)


@router.post("/speakers/{speaker_id}/merge", status_code=204)
def merge_speaker(meeting_id: MeetingId, speaker_id: Id, merge: Merge, services: Backend) -> None:
    """This speaker's lines, and mentions in the minutes, go to the other."""
    with editing(services, meeting_id) as (db, meeting):
        speaker, into = (speakers.get(db, meeting_id, each) for each in (speaker_id, merge.into))
        if speaker == into:
            raise Conflict("A speaker cannot be merged into themselves.")
        speakers.merge(db, meeting_id, speaker, into)
        before, after = speaker.name or speaker.id, into.name or into.id
        review.note(db, meeting, ChangeKind.SPEAKERS_MERGED, speaker_id, before, after)


@router.patch("/segments/{segment_id}", status_code=204)
def edit_segment(
    meeting_id: MeetingId, segment_id: Id, edit: SegmentEdit, services: Backend
) -> None:
    """Correct a line's text, give it to another speaker, or both."""
    with editing(services, meeting_id) as (db, meeting):
        segment = segments.get(db, meeting_id, segment_id)
        if edit.text not in (None, segment.text):
            segments.set_text(db, meeting_id, segment, edit.text or "")
            review.note(db, meeting, ChangeKind.SEGMENT_TEXT, segment_id, segment.text, edit.text)
        if edit.speaker and edit.speaker != segment.speaker:
            segments.set_speaker(
                db, meeting_id, segment, speakers.get(db, meeting_id, edit.speaker).id
            )
            names = Names(speakers.of(db, meeting_id))
            before, after = segment.speaker and names.of(segment.speaker), names.of(edit.speaker)
            review.note(db, meeting, ChangeKind.SEGMENT_SPEAKER, segment_id, before, after)

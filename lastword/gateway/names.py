"""Speakers are stored as references, and get their names only when they are shown."""

from lastword.gateway.models import Item, Speaker
from lastword.schemas.minutes import SPEAKER_REFERENCE
from lastword.storage.minutes import ItemRow
from lastword.storage.speakers import SpeakerRow


class Names:
    def __init__(self, speakers: list[SpeakerRow]) -> None:
        self._speakers = {speaker.id: speaker for speaker in speakers}

    def speakers(self) -> list[Speaker]:
        rows = self._speakers.values()
        return [Speaker(id=row.id, name=row.name) for row in rows if not row.merged_into]

    def item(self, row: ItemRow) -> Item:
        owner = SPEAKER_REFERENCE.fullmatch(row.owner or "")
        return Item(
            id=row.id,
            text=self.render(row.text),
            template=SPEAKER_REFERENCE.sub(lambda at: f"{{{self._current(at[1]).id}}}", row.text),
            evidence=row.evidence,
            owner=row.owner and self.render(row.owner),
            owner_speaker=self._current(owner[1]).id if owner else None,
            due=row.due and self.render(row.due),
            edited=row.edited,
        )

    def render(self, template: str) -> str:
        return SPEAKER_REFERENCE.sub(lambda reference: self.of(reference[1]), template)

    def of(self, speaker_id: str) -> str:
        speaker = self._current(speaker_id)
        return speaker.name or speaker.id

    def _current(self, speaker_id: str) -> SpeakerRow:
        speaker = self._speakers.get(speaker_id, SpeakerRow(speaker_id, None, None))
        return self._speakers[speaker.merged_into] if speaker.merged_into else speaker

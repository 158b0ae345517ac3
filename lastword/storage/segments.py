"""The lines of a transcript. Positions are relative to the run."""

from collections.abc import Iterable
from dataclasses import dataclass

from psycopg.rows import class_row
from psycopg.types.json import Jsonb

from lastword.storage.database import Connection
from lastword.storage.errors import NotFound
from lastword.storage.matching import keys_of_line

Word = tuple[int, int, str]  # Start, end, and text with its leading space.


@dataclass(frozen=True, kw_only=True)
class SegmentRow:
    id: str
    run: int
    window_no: int
    start_ms: int
    end_ms: int
    language: str
    text: str
    speaker: str | None = None
    edited: bool = False


@dataclass(frozen=True, kw_only=True)
class TimedSegment(SegmentRow):
    """With its words' times, which tell where to split it when the speaker changes."""

    words: list[Word]


COLUMNS = "id, run, window_no, start_ms, end_ms, language, text, speaker, edited"
IN_ORDER = "ORDER BY run, start_ms, id"


def of(db: Connection, meeting_id: str) -> list[SegmentRow]:
    query = f"SELECT {COLUMNS} FROM segments WHERE meeting_id = %s {IN_ORDER}"
    return db.cursor(row_factory=class_row(SegmentRow)).execute(query, [meeting_id]).fetchall()


def get(db: Connection, meeting_id: str, segment_id: str) -> SegmentRow:
    query = f"SELECT {COLUMNS} FROM segments WHERE meeting_id = %s AND id = %s"
    for row in db.cursor(row_factory=class_row(SegmentRow)).execute(
        query, [meeting_id, segment_id]
    ):
        return row
    raise NotFound(f"The meeting has no segment {segment_id}.")


def without_speaker(db: Connection, meeting_id: str) -> list[TimedSegment]:
    query = f"""SELECT {COLUMNS}, words FROM segments
                WHERE meeting_id = %s AND speaker IS NULL {IN_ORDER}"""
    return db.cursor(row_factory=class_row(TimedSegment)).execute(query, [meeting_id]).fetchall()


def exist(db: Connection, meeting_id: str) -> bool:
    query = "SELECT FROM segments WHERE meeting_id = %s LIMIT 1"
    return bool(db.execute(query, [meeting_id]).rowcount)


def lack_speakers(db: Connection, meeting_id: str) -> bool:
    query = "SELECT FROM segments WHERE meeting_id = %s AND speaker IS NULL LIMIT 1"
    return bool(db.execute(query, [meeting_id]).rowcount)


def save(db: Connection, meeting_id: str, segments: Iterable[TimedSegment]) -> None:
    """Add these, in place of any with the same ids."""
    rows = [
        {**vars(segment), "meeting_id": meeting_id, "search_keys": keys_of_line(segment.text)}
        for segment in segments
    ]
    db.execute(
        "DELETE FROM segments WHERE meeting_id = %s AND id = ANY(%s)",
        [meeting_id, [row["id"] for row in rows]],
    )
    db.execute(
        "INSERT INTO segments SELECT * FROM jsonb_populate_recordset(NULL::segments, %s)",
        [Jsonb(rows)],
    )


def set_text(db: Connection, meeting_id: str, segment: SegmentRow, text: str) -> None:
    """It counts as one word from now on, so no later diarization can split it."""
    words = Jsonb([(segment.start_ms, segment.end_ms, text)])
    db.execute(
        """UPDATE segments SET text = %s, words = %s, search_keys = %s, edited = true
           WHERE meeting_id = %s AND id = %s""",
        [text, words, keys_of_line(text), meeting_id, segment.id],
    )


def add_missing_keys(db: Connection) -> None:
    """For lines that a migration left without search keys, which SQL cannot make."""
    query = "SELECT meeting_id, id, text FROM segments WHERE search_keys IS NULL LIMIT 1000"
    while lines := db.execute(query).fetchall():
        db.cursor().executemany(
            """UPDATE segments SET search_keys = %s
               WHERE meeting_id = %s AND id = %s AND search_keys IS NULL""",
            [(keys_of_line(text), *line) for *line, text in lines],
        )


def set_speaker(db: Connection, meeting_id: str, segment: SegmentRow, speaker_id: str) -> None:
    set_speakers(db, meeting_id, {segment.id: speaker_id})


def set_speakers(db: Connection, meeting_id: str, speakers: dict[str, str]) -> None:
    """Give these segments their speakers, by id."""
    db.execute(
        """UPDATE segments SET speaker = new.value FROM jsonb_each_text(%s) new
           WHERE meeting_id = %s AND id = new.key""",
        [Jsonb(speakers), meeting_id],
    )

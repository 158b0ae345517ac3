"""What a window's job reads does not grow with its meeting."""

import psycopg
import pytest

from lastword.schemas.commands import TranscribeWindow
from lastword.storage import chunks, transcripts

WINDOWS, LINES, CHUNKS = 600, 12, 12  # Ten hours, and what each minute holds.


@pytest.fixture(scope="module")
def db(install):
    with (
        install(roles=()) as stack,
        psycopg.connect(stack.settings.database_url.get_secret_value()) as db,
    ):
        db.execute(f"""
            INSERT INTO meetings (id, owner, title, confirm_speakers)
            VALUES ('m', 'local', '', false);
            INSERT INTO runs (meeting_id, run, mime_type, open) VALUES ('m', 0, '', true);
            INSERT INTO chunks SELECT 'm', 0, n, '', true, n * 5000, n * 5000 + 5000
            FROM generate_series(0, {WINDOWS * CHUNKS - 1}) n;
            INSERT INTO windows SELECT 'm', 0, n, 0, 0, 0, '[]'
            FROM generate_series(0, {WINDOWS - 1}) n;
            INSERT INTO segments (meeting_id, id, run, window_no, start_ms, end_ms, language,
                                  text, words)
            SELECT 'm', n, 0, n / {LINES}, 0, 1000,
                   CASE n / {LINES} WHEN 490 THEN 'ko' ELSE 'en' END, '', '[]'
            FROM generate_series(0, {WINDOWS * LINES - 1}) n""")
        db.commit()
        db.execute("ANALYZE")
        yield db


def rows_read(db, table):
    query = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = %s"
    return db.execute(query, [table]).fetchone()[0]


def test_languages_are_counted_in_the_latest_lines(db):
    ids = {"meeting_id": "m", "job": "job", "attempt": 0, "revision": 0, "window_ms": 60_000}
    job = TranscribeWindow(**ids, run=0, window=500, is_tail=False, through_seq=0)
    before = rows_read(db, "segments")
    spoken = transcripts.spoken_before(db, job)
    assert spoken == {"en": (transcripts.RECENT_LINES - LINES) * 1000, "ko": LINES * 1000}
    assert 0 < rows_read(db, "segments") - before < 2 * transcripts.RECENT_LINES


def test_an_early_window_of_a_long_upload_reads_only_its_own_chunks(db):
    before = rows_read(db, "chunks")
    found = chunks.covering(db, "m", 0, 60_000, 120_000, through_seq=WINDOWS * CHUNKS)
    assert [chunk.seq for chunk in found] == list(range(CHUNKS, 2 * CHUNKS + 1))
    assert 0 < rows_read(db, "chunks") - before < 3 * CHUNKS

"""How fast search answers in a large installation.

    python -m benchmarks.search [--meetings 10000] [--lines 400] [--rounds 7] [--keep FOLDER]

Starts a gateway, and has its PostgreSQL deal the meetings' lines out of a pool. The pool's words
are made up, and as frequent as Zipf's law says. At full size this takes 4 GB of disk. Prints a
Markdown table.
"""

import argparse
import os
import random
import statistics
import string
import tempfile
import time
from itertools import accumulate
from pathlib import Path

import psutil
import psycopg
from psycopg.types.json import Jsonb

from lastword.cli.stack import Stack
from lastword.schemas.settings import Settings
from lastword.storage.matching import keys_of_line
from tests.api import Api

POOL = 20_000  # Lines in each language.
LINE_MS = 5000
KOREAN_EVERY = 4
FEW = 20
SYLLABLES = [chr(code) for code in range(ord("가"), ord("힣"), 13)]
PARTICLES = ["", "", "은", "는", "이", "가", "을", "를", "에서", "입니다"]

# What is said in these lines of these meetings. Meeting 1 is the newest.
PLANTED = {
    "The zeppelin is late.": "line = 7 AND meeting %% 1000 = 999",
    "비행선을 빌립시다.": "line = 8 AND meeting %% 1000 = 996",
    "Apollo slipped again.": "line %% 40 = 9 AND meeting > 0.9 * %(meetings)s",
}
QUERIES = {
    "A rare word": "zeppelin",
    "A rare Korean word": "비행선",
    "A word that nobody said": "thereabouts",
    "The commonest word": "the",
    "A common Korean word of two syllables": "회의",
    "Three common words": "the and that",
    "The commonest word with a rare one": "the zeppelin",
    "Two common words that never share a line": "the 회의",
    "A word that is common in the oldest tenth alone": "apollo",
}

SEED = """
INSERT INTO meetings (id, owner, title, confirm_speakers, created_at)
SELECT id, 'local', '주간 review ' || meeting, false, now() - meeting * interval '3 hours'
FROM numbered;
INSERT INTO runs (meeting_id, run, mime_type, open) SELECT id, 0, 'audio/webm', false FROM numbered;
INSERT INTO speakers SELECT id, 'SPEAKER_0' || generate_series(0, 3) FROM numbered;
INSERT INTO windows
SELECT id, 0, n, 0, n * 60000, (n + 1) * 60000, '[]'
FROM numbered, generate_series(0, %(lines)s * %(line_ms)s / 60000) n;
INSERT INTO segments (meeting_id, id, run, window_no, start_ms, end_ms, speaker, language, text,
                      words, search_keys)
SELECT id, line, 0, line * %(line_ms)s / 60000, line * %(line_ms)s, (line + 1) * %(line_ms)s,
       'SPEAKER_0' || line %% 4, language, text, words, search_keys
FROM (SELECT *, generate_series(0, %(lines)s - 1) AS line FROM numbered) places
JOIN pool ON number = CASE {planted} ELSE
    (hashint4(meeting * %(lines)s + line) & 2147483647) %% %(pool)s
    + (meeting %% %(korean_every)s = 0)::int * %(pool)s END
"""


def made_up_lines(korean: bool) -> list[str]:
    chance = random.Random(korean)
    if korean:
        odds = list(accumulate(1 / rank for rank in range(3, len(SYLLABLES) + 3)))
        made_up = [chance.choices(SYLLABLES, cum_weights=odds, k=2 + n % 2) for n in range(30_000)]
        words = ["회의", *map("".join, made_up)]
    else:  # Rarer words are longer.
        lengths = (max(2, round(rank.bit_length() * 0.6)) for rank in range(30_000))
        made_up = [chance.choices(string.ascii_lowercase, k=length) for length in lengths]
        words = ["the", "and", "that", *map("".join, made_up)]
    odds = list(accumulate(1 / rank for rank in range(2, len(words) + 2)))
    return [
        " ".join(
            word + (chance.choice(PARTICLES) if korean else "")
            for word in chance.choices(words, cum_weights=odds, k=chance.randint(3, 21))
        )
        for _ in range(POOL)
    ]


def fill(db: psycopg.Connection, meetings: int, lines: int) -> None:
    db.execute(
        """CREATE TEMP TABLE pool (number int, language text, text text, words jsonb,
                                   search_keys int[])"""
    )
    pool = [*made_up_lines(korean=False), *made_up_lines(korean=True), *PLANTED]
    with db.cursor().copy("COPY pool FROM STDIN") as copy:
        for number, text in enumerate(pool):
            language = "en" if text.isascii() else "ko"
            words = Jsonb([(0, LINE_MS, f" {word}") for word in text.split()])
            copy.write_row([number, language, text, words, keys_of_line(text)])

    # Filling row by row, with triggers, the log and the index on, would take far longer.
    ((index,),) = db.execute("SELECT pg_get_indexdef('segments_by_words'::regclass)")
    db.execute(
        f"""DROP INDEX segments_by_words; ALTER TABLE segments SET UNLOGGED;
            SET session_replication_role = replica;
            SET work_mem = '512MB'; SET maintenance_work_mem = '1GB'; SET enable_mergejoin = off;
            CREATE TEMP TABLE numbered AS SELECT meeting, md5(meeting::text)::uuid::text AS id
                                          FROM generate_series({meetings}, 1, -1) meeting;
            ANALYZE pool, numbered"""
    )
    planted = (f"WHEN {where} THEN {2 * POOL + n}" for n, where in enumerate(PLANTED.values()))
    sizes = {"meetings": meetings, "lines": lines, "pool": POOL}
    psycopg.ClientCursor(db).execute(
        SEED.format(planted=" ".join(planted)),
        sizes | {"line_ms": LINE_MS, "korean_every": KOREAN_EVERY},
    )
    db.execute(index)
    db.execute("ANALYZE")
    db.execute("CHECKPOINT")


def show_only(db: psycopg.Connection, count: int) -> None:
    """Gives all but so many meetings, picked by chance, to someone else."""
    db.execute("INSERT INTO people (id, name) VALUES ('other', 'Other') ON CONFLICT DO NOTHING")
    db.execute(
        """UPDATE meetings SET owner = CASE
           WHEN id IN (SELECT id FROM meetings ORDER BY id LIMIT %s) THEN 'local'
           ELSE 'other' END""",
        [count],
    )
    db.execute("VACUUM ANALYZE meetings")


def measure(stack: Stack, api: Api, query: str, rounds: int) -> str:
    """Hits on the first page, the median and worst time, and the servers' mean CPU time."""
    postgres = psutil.Process(stack.pid("postgres"))
    servers = [psutil.Process(stack.pid("gateway"))]
    servers += [child for child in postgres.children() if "lastword" in " ".join(child.cmdline())]
    times_ms, cpu_s = [], -sum(sum(server.cpu_times()[:2]) for server in servers)
    for _ in range(rounds):
        started = time.perf_counter()
        hits = api.get("/api/search", params={"q": query}).raise_for_status().json()["hits"]
        times_ms.append(1000 * (time.perf_counter() - started))
    cpu_s += sum(sum(server.cpu_times()[:2]) for server in servers)
    figures = len(hits), statistics.median(times_ms), max(times_ms), 1000 * cpu_s / rounds
    return " | ".join(f"{figure:.0f}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--meetings", type=int, default=10_000)
    parser.add_argument("--lines", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the data for the next run")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(
            Settings(data_dir=arguments.keep or Path(folder), port=0), roles=["gateway"]
        ) as stack,
        psycopg.connect(stack.settings.database_url.get_secret_value(), autocommit=True) as db,
        Api(stack.address) as api,
    ):
        if not db.execute("SELECT FROM segments LIMIT 1").rowcount:
            fill(db, arguments.meetings, arguments.lines)
        stack.wait_until_listening()
        ((meetings, lines, table, index),) = db.execute(
            """SELECT (SELECT count(*) FROM meetings),
                      (SELECT reltuples FROM pg_class WHERE relname = 'segments'),
                      pg_size_pretty(pg_table_size('segments')),
                      pg_size_pretty(pg_table_size('segments_by_words'))"""
        )
        print(
            f"{meetings} meetings of {lines / meetings:.0f} lines take {table}, and their "
            f"index {index}; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n"
        )
        print("| Query | Sees | Hits | Median ms | Worst ms | CPU ms |\n|---|---|---|---|---|---|")
        for sees in (meetings, FEW):
            show_only(db, sees)
            for name, query in QUERIES.items():
                print(f"| {name} | {sees} | {measure(stack, api, query, arguments.rounds)} |")


if __name__ == "__main__":
    main()

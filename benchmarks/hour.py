"""End pressed → speakers ready and audio deleted, after an hour and after six minutes.

The short meeting is the end of the long one, so both have the same tail, of half a window. All
but the last chunk is sent faster than real time, and worked on before End is pressed.
"""

import io
import tempfile
import time
from pathlib import Path

from benchmarks import peers
from benchmarks.harness import (
    WINDOW_S,
    PeakMemory,
    Recorder,
    excerpt,
    following,
    longest_recording,
    running,
    stack_pids,
)
from benchmarks.scoring import Passage, read_reference, score
from benchmarks.speakers import Said, read_speakers, speaker_error, write_pipeline
from benchmarks.table import Row, fraction
from lastword.audio.terms import RATE
from lastword.processors.speakers.models import embedding_source
from lastword.processors.speakers.pipeline import PipelineDiarizer
from lastword.processors.speech.device import threads
from lastword.schemas.settings import Settings
from tests.recorder import record

CHUNK_S = 1  # As the page records. It makes the most files to count and delete.
SEGMENTATION = "segmentation-3.0.bin"


def rows(folder, stock_cpu_s=None, long_min=60, short_min=6):
    """`stock_cpu_s` is pyannote's time in an earlier run, which spares running it again."""
    path, samples = longest_recording(folder)
    long_s, short_s = (minutes * 60 - WINDOW_S // 2 for minutes in (long_min, short_min))
    with running() as stack:
        chunks = record(excerpt(samples, 0, long_s), chunk_s=CHUNK_S)
        short_chunks = record(excerpt(samples, long_s - short_s, short_s), chunk_s=CHUNK_S)
        stack.wait_until_ready()
        with PeakMemory(*stack_pids()) as peak:
            press_end(stack, short_chunks[:15])  # The first is slower, while Java compiles Kafka.
            took_s, export = press_end(stack, chunks)
            short_took_s, _ = press_end(stack, short_chunks)

    notes = [f"{len(export['speakers'])} speakers"]
    if path.with_suffix(".stm").exists() and len(samples) >= long_s * RATE:
        notes += errors(path.with_suffix(".stm"), export)
    notes.append(f"stack {peak.gb:.2f} GB")
    embedding = embedding_source(stack.settings).fetch()
    if stock_cpu_s:
        notes.append("pyannote's time is from an earlier run")
    elif embedding.with_name(SEGMENTATION).exists():
        stock_cpu_s, stock_gb = peers.apart(pyannote_cpu_s, embedding, b"".join(chunks))
        notes.append(f"pyannote {stock_gb:.2f} GB")

    beside, ratio = f"pyannote was not run: its {SEGMENTATION} is not beside the speaker model", ""
    if stock_cpu_s:
        cores = threads(stack.settings)  # It is credited with a perfect use of them.
        beside = f"pyannote: {stock_cpu_s:.0f} CPU s, so {stock_cpu_s / cores:.0f} s at best"
        ratio = fraction(took_s, stock_cpu_s / cores)
    measure = f"End → speakers and deletion, {long_min} min meeting"
    yield Row(measure, f"{took_s:.2f} s", beside, ratio, "1/100", "; ".join(notes))
    yield Row(
        measure,
        f"{took_s:.2f} s",
        f"{short_min} min meeting: {short_took_s:.2f} s",
        f"{took_s - short_took_s:+.2f} s",
        "+2 s",
    )


def press_end(stack, chunks):
    recorder = Recorder(stack.api, chunks, CHUNK_S)
    recorder.catch_up(stack, len(chunks) - 1)
    with following(recorder.meeting) as until:
        pressed_s = time.monotonic()
        recorder.end()
        until(lambda meeting: meeting["audio"] == "deleted")
        took_s = time.monotonic() - pressed_s
    return took_s, recorder.meeting.finished()


def errors(stm, export):
    lines = export["segments"]
    reference = [it for it in read_reference(stm) if it.start_ms < export["duration_ms"]]
    words = score(reference, [Passage(it["start_ms"], it["end_ms"], it["text"]) for it in lines])
    said = [Said(line["speaker"], line["text"]) for line in lines]
    speakers = speaker_error(read_speakers(stm)[: len(reference)], said)
    return [f"word error {words.error:.1f}%", f"speaker error {speakers:.1f}%"]


def pyannote_cpu_s(embedding, file):
    """On one thread, where it wastes none."""
    import torch

    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = write_pipeline(Path(name), embedding.with_name(SEGMENTATION), embedding)
        stock = PipelineDiarizer(Settings(diarizer_pipeline=str(folder)))
    started_s = time.process_time()
    stock.diarize(io.BytesIO(file), None, lambda: None)
    return time.process_time() - started_s

"""One timeline: a run's offset is the sum of the earlier runs' audio, never wall time."""

from collections.abc import Iterator
from itertools import accumulate

from lastword.gateway.models import Gap, Run, Segment
from lastword.schemas.vocabulary import GapCause
from lastword.storage.runs import RunRow
from lastword.storage.segments import SegmentRow
from lastword.storage.transcripts import GapRow, WindowRow

USUAL_CHUNK_MS = 5_000
MAX_LOST_END_MS = 3_600_000


class Timeline:
    def __init__(self, runs: list[RunRow], windows: list[WindowRow], *, complete: bool) -> None:
        self._runs, self._windows, self._complete = runs, windows, complete
        self._lengths_ms = [run.duration_ms + self._lost_end_ms(run) for run in runs]
        self._offsets_ms = list(accumulate(self._lengths_ms, initial=0))

    def runs(self) -> list[Run]:
        return [
            Run(
                run=run.run,
                offset_ms=self._offsets_ms[run.run],
                duration_ms=self._lengths_ms[run.run],
                started_at=None if run.upload_key else run.started_at,
                open=run.open,
            )
            for run in self._runs
        ]

    def segment(self, row: SegmentRow) -> Segment:
        offset_ms = self._offsets_ms[row.run]
        return Segment(
            id=row.id,
            start_ms=offset_ms + row.start_ms,
            end_ms=offset_ms + row.end_ms,
            speaker=row.speaker,
            language=row.language,
            text=row.text,
            edited=row.edited,
        )

    def gaps(self) -> list[Gap]:
        gaps: list[Gap] = []
        for run in self._runs:
            for gap in sorted(self._gaps_in(run), key=lambda gap: gap.start_ms):
                start_ms = self._offsets_ms[run.run] + gap.start_ms
                end_ms = self._offsets_ms[run.run] + gap.end_ms
                if gaps and gaps[-1].cause == gap.cause and start_ms <= gaps[-1].end_ms:
                    gaps[-1].end_ms = max(gaps[-1].end_ms, end_ms)
                else:
                    gaps.append(Gap(start_ms=start_ms, end_ms=end_ms, cause=gap.cause))
        return gaps

    def _gaps_in(self, run: RunRow) -> Iterator[GapRow]:
        windows = [window for window in self._windows if window.run == run.run]
        for window in windows:
            yield from window.gaps
        if not self._complete:
            return
        # Derived from what is stored, so that no stretch can go unreported, whatever befell it.
        covered_ms = 0
        for window in windows:
            if covered_ms < window.start_ms:
                yield GapRow(covered_ms, window.start_ms, GapCause.NOT_TRANSCRIBED)
            covered_ms = max(covered_ms, window.end_ms)
        if covered_ms < run.duration_ms:
            yield GapRow(covered_ms, run.duration_ms, GapCause.NOT_TRANSCRIBED)
        if run.duration_ms < self._lengths_ms[run.run]:
            yield GapRow(run.duration_ms, self._lengths_ms[run.run], GapCause.AUDIO_MISSING)

    def _lost_end_ms(self, run: RunRow) -> int:
        """Chunks at a run's end that never came, or cannot be read, have no times. This guesses."""
        if not self._complete:
            return 0
        arrived = run.highest_seq + 1
        named = arrived if run.last_seq is None else max(arrived, run.last_seq + 1)
        was_read = run.duration_ms or any(window.run == run.run for window in self._windows)
        lost = named - arrived if was_read else named
        chunk_ms = run.duration_ms // arrived if run.duration_ms and arrived else USUAL_CHUNK_MS
        return min(MAX_LOST_END_MS, lost * chunk_ms)

"""Has the model write minutes for each part of a meeting, and merges them."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace

from lastword.processors.minutes.model.answers import SECTIONS, Sections, read_answer
from lastword.processors.minutes.model.chat import Chat
from lastword.processors.minutes.model.failures import TooLong
from lastword.processors.minutes.model.parts import ever_smaller, split_long
from lastword.processors.minutes.model.prompts import Brief, Prompt
from lastword.processors.minutes.repeats import without_repeats
from lastword.processors.minutes.terms import BadAnswer, EmptyAnswer, Line, Memo
from lastword.schemas.minutes import Item, Minutes, Source

_MIN_PART_TOKENS = 100
_MAX_LINE_TOKENS = 400
# Models overlook the middle of a very long prompt, even one that fits.
_MAX_PART_TOKENS = 24_000
# Points are condensed a short run at a time, so that every stretch of the meeting keeps some.
_RUN_POINTS = 16

Task = Callable[[Sequence[Line]], Prompt]


class Writer:
    def __init__(self, lines: Sequence[Line], brief: Brief, chat: Chat, memo: Memo) -> None:
        self._lines = lines
        self._ids = {line.id for line in lines}
        self._chat = chat
        self._memo = memo
        self._brief = brief
        self._reported_something = False
        self._unsaved: dict[str, Sections] = {}
        # A third of the context is left for the answer.
        room = chat.settings.llm_context_tokens * 2 // 3 - self._brief.minutes([]).tokens
        self._part_tokens = min(room, _MAX_PART_TOKENS)
        if room < _MIN_PART_TOKENS:
            raise BadAnswer(
                "The instructions leave the model no room for the transcript: "
                "shorten them, or raise LASTWORD_LLM_CONTEXT_TOKENS."
            )

    def write(self) -> Minutes:
        parts = list(self._in_parts(self._brief.minutes, self._lines))
        # Decisions and actions are merged by code, so that no model can lose one.
        summary, decisions, actions = (
            without_repeats(item for part in parts for item in part[name]) for name in SECTIONS
        )
        if not (summary or decisions or actions):
            raise EmptyAnswer("The model found nothing to report: regenerate, or use another one.")
        if len(parts) > 1:
            hours = (self._lines[-1].start_ms - self._lines[0].start_ms) / 3_600_000
            summary = self._condense(summary, min(30, 10 + round(2 * hours)))
        return Minutes(Source.MODEL, self._brief.language, summary, decisions, actions)

    def _condense(self, points: list[Item], wanted: int) -> list[Item]:
        while len(points) > wanted:
            share = max(wanted / len(points), 1 / 4)
            size = math.ceil(len(points) / math.ceil(len(points) / _RUN_POINTS))
            runs = (points[start : start + size] for start in range(0, len(points), size))
            fewer = without_repeats(each for run in runs for each in self._shorten(run, share))
            if len(fewer) > 0.9 * len(points):
                return min(points, fewer, key=len)
            points = fewer
        return points

    def _shorten(self, run: list[Item], share: float) -> list[Item]:
        """Fewer points for the same stretch. If the model cannot do it, a long summary will do."""
        # A point is shown under its first id, and citing that cites all of its evidence.
        notes = [Line(each.evidence[0], 0, None, self._brief.language, each.text) for each in run]

        def task(part: Sequence[Line]) -> Prompt:
            return self._brief.condense(part, max(1, int(len(part) * share)))

        def evidence(point: Item) -> list[str]:
            cited = (each for each in run if each.evidence[0] in point.evidence)
            return list(dict.fromkeys(id_ for each in cited for id_ in each.evidence))

        try:
            parts = [part["summary"] for part in self._in_parts(task, notes)]
        except (BadAnswer, EmptyAnswer):
            return run
        if not all(parts):
            return run
        return [replace(point, evidence=evidence(point)) for part in parts for point in part]

    def _in_parts(self, task: Task, lines: Sequence[Line]) -> Iterator[Sections]:
        """An answer for every line. Once a part has proved too long, the rest are smaller too."""
        part_tokens, start = self._part_tokens, 0
        lines = list(split_long(lines, min(part_tokens, _MAX_LINE_TOKENS)))
        while start < len(lines):
            sizes = list(ever_smaller(lines, start, part_tokens))
            # An earlier attempt may have had to go smaller, so start from the size it answered.
            answered = (n for n, (_, part) in enumerate(sizes) if self._recall(task(part)))
            for tokens, part in sizes[next(answered, 0) :]:
                try:
                    sections = self._answer(task(part), part)
                except TooLong:
                    if len(part) == 1:
                        raise
                else:
                    part_tokens, start = tokens, start + len(part)
                    yield sections
                    break

    def _answer(self, prompt: Prompt, shown: Sequence[Line]) -> Sections:
        if remembered := self._recall(prompt):
            sections = self._read(remembered, shown)
        else:
            sections = self._unsaved[self._key(prompt)] = self._ask(prompt, shown)
        self._reported_something |= any(sections.values())
        # Were "nothing to report" remembered of every part, no retry would ask the model again.
        while self._reported_something and self._unsaved:
            key, accepted = self._unsaved.popitem()
            self._memo.put(key, json.dumps(accepted, default=asdict, ensure_ascii=False))
        return sections

    def _ask(self, prompt: Prompt, shown: Sequence[Line]) -> Sections:
        answer = self._chat.ask(prompt)
        try:
            return self._read(answer, shown)
        except (BadAnswer, EmptyAnswer):
            if not self._reported_something:
                raise
        # A capable model still slips now and then, and a long meeting has more parts than the
        # job has attempts.
        return self._read(self._chat.ask(prompt), shown)

    def _read(self, answer: str, shown: Sequence[Line]) -> Sections:
        return read_answer(answer, shown, self._ids, self._brief.language)

    def _recall(self, prompt: Prompt) -> str | None:
        return self._memo.get(self._key(prompt))

    def _key(self, prompt: Prompt) -> str:
        settings = self._chat.settings
        question = [settings.llm_url, settings.llm_model, prompt.system, prompt.user]
        return hashlib.sha256(json.dumps(question).encode()).hexdigest()

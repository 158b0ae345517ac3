"""Finds the minutes in a model's answer, and keeps only what the lines it was shown bear out."""

import json
import re
from collections.abc import Container, Sequence
from contextlib import suppress
from typing import Any

from lastword.processors.minutes.terms import BadAnswer, EmptyAnswer, Line
from lastword.schemas.minutes import SPEAKER_REFERENCE, Item

Sections = dict[str, list[Item]]
SECTIONS = ("summary", "decisions", "actions")


def _object(**properties: object) -> dict[str, object]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _items(**more: object) -> dict[str, object]:
    ids = {"type": "array", "items": {"type": "string"}}
    return {"type": "array", "items": _object(text={"type": "string"}, evidence=ids, **more)}


_OPTIONAL = {"type": ["string", "null"]}
SCHEMA = _object(
    summary=_items(), decisions=_items(), actions=_items(owner=_OPTIONAL, due=_OPTIONAL)
)

_STEMS = {"decisions": "decision", "actions": "action", "summary": "summar"}
# Chinese, Japanese and Korean names run on into the next word or particle.
_RUN_ON = r"\u3040-\u30ff\u3400-\u9fff가-힣"
_NAME_PART = re.compile(rf"([{_RUN_ON}]+(?: [{_RUN_ON}]+)*)|([^\W{_RUN_ON}]+)")
_OPENING = re.compile(r'\{\s*"')
_ID = re.compile(r"\w+(?:[-.]\w+)*")
_SPEAKER = re.compile(
    r"(?P<open>[{\[<]+)?(?<![a-z])(?:speaker|화자|발화자)(?P<joint>[ _-]?)(?P<number>\d{1,4})"
    r"(?!\d)(?(open)[}\]>]+)",
    re.IGNORECASE,
)
_SOMEONE = {"en": "someone", "ko": "참석자"}
_UNKNOWN = re.compile(
    r"null|none|n/?a|unknown|unassigned|tbd|(un|not )specified|없음|미정|\W*", re.IGNORECASE
)


def read_answer(
    answer: str, shown: Sequence[Line], meeting_ids: Container[str], language: str
) -> Sections:
    """Every section is empty if the model had nothing to report about the lines it was shown."""
    claims = _claims(_find_minutes(answer))
    check = _Check(shown, language)
    sections = {
        name: [item for claim in claims[name] if (item := check.item(claim, name == "actions"))]
        for name in SECTIONS
    }
    cited = [id_ for name in SECTIONS for claim in claims[name] for id_ in _citations(claim)]
    # An answer that is all about other parts of the meeting is no sign of a model that cannot cite.
    about_other_parts = any(id_ in meeting_ids and id_ not in check.places for id_ in cited)
    if any(claims.values()) and not any(sections.values()) and not about_other_parts:
        raise EmptyAnswer("The model cited nothing that is in the transcript: use a larger model.")
    return sections


def _find_minutes(answer: str) -> dict[str, Any]:
    """The last object with a section, wherever it stands among prose and code fences."""
    if not re.sub(r"```(json)?|null|[\s{}\[\]]", "", answer):
        raise EmptyAnswer("The model returned nothing: regenerate, or use another model.")
    decoder = json.JSONDecoder(strict=False)
    found, end = None, 0
    for opening in _OPENING.finditer(answer):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                value, stop = decoder.raw_decode(answer, opening.start())
                if any(_section(*entry) for entry in value.items()):
                    found, end = value, stop
    if found is None:
        raise BadAnswer("The model's answer is not minutes in JSON: use a larger model.")
    return dict(found)


def _section(key: str, value: object) -> str | None:
    """Without a schema to hold it, a model writes "Decisions" or "action_items"."""
    if key.casefold() in SECTIONS:
        return key.casefold()
    named = (name for name, stem in _STEMS.items() if stem in key.casefold())
    return next(named, None) if isinstance(value, list) else None


def _claims(found: dict[str, Any]) -> dict[str, list[Any]]:
    claims: dict[str | None, list[Any]] = {}
    for key, value in found.items():
        claims.setdefault(_section(key, value), []).extend(
            {name.casefold(): part for name, part in claim.items()}
            if isinstance(claim, dict)
            else claim
            for claim in _as_list(value)
        )
    # What stands under an unknown name may be the section that is missing.
    if any(map(_citations, claims.pop(None, []))) and len(claims) < len(SECTIONS):
        raise BadAnswer("The model's answer has sections of its own naming: use a larger model.")
    return {name: claims.get(name, []) for name in SECTIONS}


def _as_list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def _citations(claim: object) -> set[str]:
    evidence = _as_list(claim.get("evidence")) if isinstance(claim, dict) else []
    return {id_ for each in evidence for id_ in _ID.findall(str(each))}


class _Check:
    def __init__(self, shown: Sequence[Line], language: str) -> None:
        self.places = {line.id: place for place, line in enumerate(shown)}
        self._said = " ".join(line.text for line in shown)
        speakers = {line.speaker for line in shown if line.speaker}
        speakers.update(SPEAKER_REFERENCE.findall(self._said))  # In points being condensed.
        self._speakers = {int(name.rpartition("_")[2]): name for name in speakers}
        self._someone = _SOMEONE.get(language, "?")

    def item(self, claim: object, is_action: bool) -> Item | None:
        if not isinstance(claim, dict):
            return None
        evidence = sorted(_citations(claim) & self.places.keys(), key=self.places.__getitem__)
        text = self._text(claim.get("text"))
        if not (text and evidence):
            return None
        if not is_action:
            return Item(text, evidence)
        return Item(text, evidence, self._owner(claim.get("owner")), self._text(claim.get("due")))

    def _owner(self, value: object) -> str | None:
        """A speaker, or a name that was said: a model's guess at a name is neither."""
        owner = self._text(value)
        if owner is None or owner == self._someone:
            return None
        if reference := SPEAKER_REFERENCE.search(owner):
            return reference[0]
        said = self._said.casefold()
        words, unspaced = {word for _, word in _NAME_PART.findall(said)}, said.replace(" ", "")
        was_said = all(
            word in words if word else run.replace(" ", "") in unspaced
            for run, word in _NAME_PART.findall(owner.casefold())
        )
        return owner if was_said else None

    def _text(self, value: object) -> str | None:
        if not isinstance(value, str):
            return None
        # JSON can spell a NUL or half a surrogate pair, and PostgreSQL stores neither.
        text = " ".join(re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", value).split())
        return None if _UNKNOWN.fullmatch(text) else _SPEAKER.sub(self._reference, text)

    def _reference(self, match: re.Match[str]) -> str:
        if match["joint"] != "_" and match[0].casefold() in self._said.casefold():
            return match[0]  # The meeting itself spoke of "speaker 2": a loudspeaker, perhaps.
        speaker = self._speakers.get(int(match["number"]))
        return f"{{{speaker}}}" if speaker else self._someone

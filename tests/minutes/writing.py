from lastword.processors.minutes import Line, write_minutes
from lastword.schemas.settings import Settings


class Memo(dict):
    put = dict.__setitem__


def transcript(*texts, language="en", every_ms=6000):
    """Two speakers taking turns."""
    return [
        Line(f"0-{n // 10}-{n % 10}", n * every_ms, f"SPEAKER_0{n % 2}", language, text)
        for n, text in enumerate(texts)
    ]


def write(lines, *, language=None, instructions=None, memo=None, progress=lambda: None, **settings):
    return write_minutes(
        Settings(**{"llm_url": None, "llm_model": None, "llm_key": None} | settings),
        lines,
        language=language,
        instructions=instructions,
        memo=Memo() if memo is None else memo,
        progress=progress,
    )

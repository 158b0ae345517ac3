"""The languages that Whisper's multilingual models know, by their codes."""

_CODES = """
af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi
hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn
no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi
yi yo yue zh
"""
LANGUAGES = frozenset(_CODES.split())


def parse_language(text: str) -> str | None:
    """The code in a tag such as `ko`, `KO` or `ko-KR`. None, for `auto` or nothing, is "detect"."""
    code = text.strip().lower().replace("_", "-").partition("-")[0]
    if code in ("", "auto"):
        return None
    if code not in LANGUAGES:
        raise ValueError(f"{text[:20]!r} is not a language code: use one such as en or ko, or auto")
    return code

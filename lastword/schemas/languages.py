"""The languages that Whisper's multilingual models know, by their codes."""

import re

_NAMES = """
afrikaans:af albanian:sq amharic:am arabic:ar armenian:hy assamese:as azerbaijani:az bashkir:ba
basque:eu belarusian:be bengali:bn bosnian:bs breton:br bulgarian:bg cantonese:yue catalan:ca
chinese:zh croatian:hr czech:cs danish:da dutch:nl english:en estonian:et faroese:fo finnish:fi
french:fr galician:gl georgian:ka german:de greek:el gujarati:gu haitian:ht hausa:ha
hawaiian:haw hebrew:he hindi:hi hungarian:hu icelandic:is indonesian:id italian:it japanese:ja
javanese:jw kannada:kn kazakh:kk khmer:km korean:ko lao:lo latin:la latvian:lv lingala:ln
lithuanian:lt luxembourgish:lb macedonian:mk malagasy:mg malay:ms malayalam:ml maltese:mt maori:mi
marathi:mr mongolian:mn myanmar:my nepali:ne norwegian:no nynorsk:nn occitan:oc pashto:ps persian:fa
polish:pl portuguese:pt punjabi:pa romanian:ro russian:ru sanskrit:sa serbian:sr shona:sn sindhi:sd
sinhala:si slovak:sk slovenian:sl somali:so spanish:es sundanese:su swahili:sw swedish:sv tagalog:tl
tajik:tg tamil:ta tatar:tt telugu:te thai:th tibetan:bo turkish:tr turkmen:tk ukrainian:uk urdu:ur
uzbek:uz vietnamese:vi welsh:cy yiddish:yi yoruba:yo
"""
_CODES = dict(pair.split(":") for pair in _NAMES.split())
LANGUAGES = frozenset(_CODES.values())


def language_named(text: str) -> str | None:
    """The code for what another server calls a language: `Korean`, `ko` or `ko-KR`."""
    name = re.split(r"[-_ ]", text.lower())[0]
    return name if name in LANGUAGES else _CODES.get(name)


def parse_language(text: str) -> str | None:
    """The code in a tag such as `ko`, `KO` or `ko-KR`. None, for `auto` or nothing, is "detect"."""
    code = text.strip().lower().replace("_", "-").partition("-")[0]
    if code in ("", "auto"):
        return None
    if code not in LANGUAGES:
        raise ValueError(f"{text[:20]!r} is not a language code: use one such as en or ko, or auto")
    return code

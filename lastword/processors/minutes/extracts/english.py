"""How English words a decision, a commitment and a deadline."""

import re
from collections.abc import Iterator

from lastword.processors.minutes.extracts.cues import Cue, Kind
from lastword.processors.minutes.extracts.english_words import COMMON, TALK_VERBS, WORK_VERBS


def _pattern(text: str) -> re.Pattern[str]:
    # Whisper writes both kinds of apostrophe.
    return re.compile(text.replace("'", "['\u2019]"), re.IGNORECASE)


_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = (
    r"(?:january|february|march|april|may|june|july|august|september|october|november|december)"
)
_NTH = (
    r"(?:\d{1,2}(?:st|nd|rd|th)|(?:twenty[ -]|thirty[ -])?(?:first|second|third|fifth|eighth|ninth"
    r"|(?:four|six|seven|ten|eleven|twelf|twentie|thirtie|[a-z]{3,5}teen)th))"
)
_PERIOD = r"(?:day|week(?:end)?|month|quarter|year|sprint)"
_COUNT = r"(?:\d+|an?|one|two|three|four|five|six|ten|a couple of|a few)"
_DATE = rf"(?:{_MONTH} (?:the )?(?:{_NTH}|\d{{1,2}})|(?:the )?{_NTH} of {_MONTH})"
_SOON = (
    rf"(?:(?:(?:next |this )?{_DAY}|tomorrow)(?: morning| afternoon| evening| night)?|today|tonight"
    rf"|(?:next|this) (?:{_PERIOD}|morning|afternoon|evening))"
)
_DEADLINE = _pattern(
    rf"\b(?:by|before|until|no later than) (?:{_DATE}|{_SOON}|{_MONTH}|noon|midnight|lunch|eod"
    rf"|(?:the )?end of (?:the |this |next )?(?:{_PERIOD}|{_MONTH}|{_SOON})|close of business"
    rf"|the {_NTH}(?! [a-z]{{4}})|(?:the|our) next (?:meeting|call|review|stand-?up)"
    rf"|\d{{1,2}}(?::\d\d)? ?(?:[ap]\.?m|o'clock)(?: (?:on )?{_SOON})?)\b"
)
_WHEN = _pattern(
    rf"\b(?:(?:on |early |later |first thing )?(?:{_DATE}|{_SOON})|(?:right )?after (?:this|the) "
    rf"(?:meeting|call)|(?:with)?in {_COUNT} (?:hour|{_PERIOD})s?)\b(?!'s)"
)

_ADVERBS = r"(?:(?:all|both|also|just|now|then|finally|already|definitely|still|[a-z]+ally) )*"
_DECIDED = _pattern(
    rf"\b(?:we(?:'ve| have)?|the (?:team|board|group|committee)(?: has| have)?|everyone(?: has)?"
    rf"|it(?:'s| is| was| has been|'s been)) {_ADVERBS}(?:decided|agreed|approved|resolved (?:to"
    r"|that)|settled on|voted|chosen|chose|opted|signed off)\b"
    rf"|\bwe(?:'re| are)? {_ADVERBS}(?:agreed?|decide) (?:to|that|on)\b"
    r"|\b(?:the|our|my|final) decision(?: here| today)?(?: is| was|:|,) (?!up to|yours|still|hard)"
    r"|^(?:(?:so|ok|okay|then),? )*(?:decision|decided|agreed then|resolved)[:,] "
    rf"|\bwe(?:'ll| will|'re| are)(?: going to| gonna)? {_ADVERBS}(?:go(?:ing)? (?:ahead )?with"
    r"|stick(?:ing)? (?:with|to)|mov(?:e|ing) forward with|postpon(?:e|ing)|cancell?(?:ing)?"
    r"|drop(?:ping)? the|switch(?:ing)? to|adopt(?:ing)?)\b"
    r"|\b(?:going forward|from now on),? (?:we|all|every)|\bthe plan is (?:now )?to\b"
    rf"|\bI(?:'ve| have) {_ADVERBS}decided\b"
    r"|\blet's (?:go (?:ahead )?with|stick with|settle on)\b"
    r"|\b(?:that's|it's|that is|it is) (?:settled|final)\b|\bthat settles it\b"
    r"|\b(?:is|are|has been|have been) (?:approved|adopted)\b|\bmotion (?:carrie[sd]|passe[sd])\b"
)
_WORK = rf"{_ADVERBS}(?:go ahead and |make sure (?:to|I) )?(?:{'|'.join(WORK_VERBS)})\b"
_WILL = r"(?:'ll| will|(?:'m| am|'s| is|'re| are) (?:going to|gonna))"
_ANY_VERB = rf"(?>{_ADVERBS})(?!(?:{'|'.join(TALK_VERBS)})\b)[a-z]+"
_OBJECT = r"(?:(?:up|out|off|down) )?(?:the|an?|our|it|those|these|all)\b"
_PROPOSES = _pattern(
    r"\b(?:let's|(?:I )?(?:propose|suggest)(?: that)? we|we should|shall we|how about we"
    rf"|why don't we) (?!do (?:it|that)\W*$)(?:{_WORK}|{_ANY_VERB} {_OBJECT}"
    r"|(?:use|keep|drop|switch|go with|hire|launch|postpone|cut|raise)\b)"
    r"|\bI (?:propose|move that)\b"
)
_PROMISES = _pattern(
    rf"\bI(?:{_WILL}| promise to) (?:{_WORK}|{_ANY_VERB} {_OBJECT})|\bI can {_WORK}"
    r"|\bleave (?:it|that|the \w+) (?:to|with) me"
)
# These are commitments only when they come with a time.
_INTENDS = _pattern(
    rf"\b(?:I(?:{_WILL}| can| need to| have to| must)|let me) (?:{_WORK}|{_ANY_VERB})"
)
_GROUP_WILL = _pattern(
    rf"\b(?:we|you|some(?:one|body))(?:{_WILL}| needs? to| must| ha(?:ve|s) to) {_WORK}"
)
_NAME = r"(?P<name>(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?))"
_ASSIGNS = _pattern(
    rf"\b{_NAME}(?:{_WILL}| (?:has )?agreed to| needs to|, (?:please|you'll|you will)) {_WORK}"
)
_OWNS = _pattern(rf"\b{_NAME} (?:is|will be) (?:responsible for|in charge of|taking over)\b")
_ACTION_ITEM = _pattern(rf"\baction item(?: for {_NAME}| for \w+)?(?:[:,]| is)")
_REQUESTS = _pattern(
    rf"(?:\b{_NAME}, )?\b(?:(?:can|could|would|will) you(?: please)?|please) {_WORK}"
)
_ASSENTS = _pattern(
    r"\W*(?:yes|yeah|yep|sure|ok|okay|agreed|I agree|all right|alright|of course|absolutely|will do"
    r"|(?:that )?(?:sounds (?:good|great)|works|makes sense)|no problem|fine|good idea|on it|done"
    r"|let's do (?:it|that)|(?:I )?(?:love|like) (?:it|that)|sounds like a plan|great idea|seconded"
    r"|I(?:'ll| will| can))\b"
)
_OBJECTS = _pattern(r"\b(?:but|however|though|not|never|cannot|maybe)\b|n't\b|\?")
_QUESTION = _pattern(
    r"\?\W*$|^(?:(?:so|and|but|okay|ok),? )*(?:(?:do|did|does|have|has|are|is|should|shall|can"
    r"|could|will|would) (?:we|you|I|they|it)|what|why|how|who|when (?:do|did|will|can))\b[^.!]*$"
)
# Before a cue, these make it a supposition, a denial or a story.
_DOUBT = _pattern(
    r"\b(?:if|unless|whether|suppose|supposing|assuming|imagine|say|maybe|perhaps|once|until|when"
    r"|before|wish|hope|hopefully|doubt|thought|said|not|never|nothing|none|neither|nobody)\b"
    r"|n't\b|\bno \w+ ?$|[\"\u201c]"
)
_SUPPOSES = _pattern(r"(?:(?:so|and|but|well),? )*(?:if|maybe|perhaps|suppose|what if)\b")
_STORY = _pattern(
    r"\b(?:years?|months?) ago\b|\blast (?:year|summer|time)\b|\bback (?:then|in)\b|\bin 19\d\d"
    r"|\b(?:he|she) (?:said|cried|replied)\b|\bsaid (?:he|she)\b|\bnothing\b|\bor not\b"
)
# Running the meeting is not an outcome of it.
_HOUSEKEEPING = _pattern(
    r"\b(?:my screen|move on|get started|next slide|next (?:item|topic)|a (?:second|moment|minute)"
    r"|(?:few|some|couple of) (?:more )?questions|ask you|let you (?:go|finish)|call it a day)\b"
)
_MIN_WORDS = 4


def read(text: str) -> Cue | None:
    if len(text.split()) < _MIN_WORDS or _HOUSEKEEPING.search(text) or _STORY.search(text):
        return None
    when = due(text)
    if not _QUESTION.search(text):
        if _stated(_DECIDED, text) and len(set(terms(text))) >= 2:
            return Cue(Kind.DECISION)
        if _stated(_PROMISES, text) or (when and _stated(_INTENDS, text)):
            return Cue(Kind.PROMISE, due=when)
        if match := _stated(_ACTION_ITEM, text):
            return Cue(Kind.TASK, _name(match), when)
        if (match := _stated(_ASSIGNS, text) or _stated(_OWNS, text)) and _name(match):
            return Cue(Kind.TASK, _name(match), when)
        if when and _stated(_GROUP_WILL, text):
            return Cue(Kind.TASK, due=when)
    if match := _stated(_REQUESTS, text):
        order = when and not _QUESTION.search(text)
        return Cue(Kind.TASK if order else Kind.REQUEST, _name(match), when)
    return Cue(Kind.PROPOSAL) if _stated(_PROPOSES, text) else None


def due(text: str) -> str | None:
    match = _DEADLINE.search(text) or _WHEN.search(text)
    return match[0] if match else None


def is_aside(text: str) -> bool:
    return bool(_QUESTION.search(text) or _HOUSEKEEPING.search(text) or _SUPPOSES.match(text))


def assents(text: str) -> bool:
    return bool(_ASSENTS.match(text)) and not _OBJECTS.search(text)


def terms(text: str) -> Iterator[str]:
    """The words that carry a topic, less their inflection. Also serves other spaced scripts."""
    for word in re.findall(r"[^\W가-힣]+", text.lower()):
        if (len(word) > 2 or word.isdigit()) and word not in COMMON:
            yield re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)


def _stated(cue: re.Pattern[str], text: str) -> re.Match[str] | None:
    """The cue, unless what leads up to it takes it back."""
    match = cue.search(text)
    if match is None:
        return None
    lead = re.split(r"[,;] (?:so|but)\b|;", text[: match.start()])[-1]
    return None if _DOUBT.search(lead) else match


def _name(match: re.Match[str]) -> str | None:
    # Any word has a capital at the start of a sentence.
    words = [word for word in (match["name"] or "").split() if word.lower() not in COMMON]
    return " ".join(words) or None

"""How English words a decision, a commitment and a deadline."""

import re
from collections.abc import Iterator

from lastword.processors.minutes.extracts.cues import Cue, Kind
from lastword.processors.minutes.extracts.english_words import (
    COMMON,
    TALK_VERBS,
    VERBS_OF_THINGS,
    WORK_VERBS,
)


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
_YES = (
    r"(?:yes|yeah|yep|sure(?: thing)?|ok|okay|agreed|I (?:totally |completely )?agree(?: with \w+)?"
    r"|all right|alright|of course|absolutely|definitely|certainly|will do|happy to|on it|done|deal"
    r"|(?:that |it )?(?:sounds (?:good|great|like a plan)|works|makes sense)(?: (?:to|for) me)?"
    r"|(?:that's |it's )?(?:fine(?: (?:by|with) me)?|(?:a )?(?:good|great) idea)|no problem"
    r"|let's(?: do (?:it|that))?|(?:I )?(?:love|like) (?:it|that)|seconded|I'm on it"
    r"|I(?:'ll| will| can) (?:do|handle|take) (?:it|that)|I (?:will|can)(?=[,.!]|$))"
)
_FILLER = r"(?:oh|u+[hm]+|well|so|and|then|good|great|perfect|please|thanks|thank you)"
_ASSENT = _pattern(rf"\W*(?:{_FILLER}\W+)*{_YES}\b(?:\W+(?:{_YES}|{_FILLER})\b)*\W*")
_UNDERTAKES = _pattern(
    rf"I(?:{_WILL}| can) (?:{_WORK}|{_ANY_VERB}(?= {_OBJECT}))|leave (?:it|that) (?:to|with) me"
)
_BESIDES = _pattern(r"\b(?:also|too|as well)\b")
_OBJECTS = _pattern(
    r"\b(?:but|however|though|not(?! a problem)|no(?! problem| worries)|nope|nah|never|cannot|maybe"
    r"|disagree|pass|object|against|rather|instead|unless|kidding)\b|n't\b(?! worry)"
)
_QUESTION = _pattern(
    r"\?\W*$|^(?:(?:so|and|but|okay|ok),? )*(?:(?:do|did|does|have|has|are|is|should|shall|can"
    r"|could|will|would) (?:we|you|I|they|it)|what|why|how|who|when (?:do|did|will|can))\b[^.!]*$"
)
# Before a cue, these make it a supposition, a denial or a story.
_DOUBT = _pattern(
    r"\b(?:if|unless|whether|suppose|supposing|assuming|imagine|say|maybe|perhaps|once|until|when"
    r"|before|wish|hope|hopefully|doubt|thought|said)\b|[\"\u201c]"
    # A denial reaches only to the end of its clause, unless it opens another.
    r"|(?:\b(?:not|never|nothing|none|neither|nobody)|n't)\b"
    r"(?:[^,]*$| (?:think|believe|sure|mean|saying|true|like)\b)|\bno \w+ ?$"
)
# These only sound like doubt.
_PREAMBLE = _pattern(
    r"\b(?:(?:like|as) \w+ (?:just |already )?(?:said|say)|(?:that|having) said|needless to say"
    r"|don't worry|not to worry|never mind|no (?:problem|worries)|before (?:I forget|we \w+,)"
    r"|once (?:again|more))"
)
_SUPPOSES = _pattern(r"(?:(?:so|and|but|well),? )*(?:if|maybe|perhaps|suppose|what if)\b")
_STORY = _pattern(r"\b(?:he|she) (?:said|cried|replied)\b|\bsaid (?:he|she)\b|\bor not\b(?! at)")
_LONG_AGO = (
    r"(?:(?:\w+ ){,2}(?:years?|months?) ago|last (?:year|summer|time)|back then"
    rf"|back in (?:{_MONTH}|\d+|the day)|in 19\d\d)\b"
)
# "The numbers from last year" date the numbers, and not the sentence.
_DATED_THING = _pattern(
    rf"\b(?:from|of|for|as|like|than|since|with|against) {_LONG_AGO}|\b{_LONG_AGO}'s"
)
_BYGONE = _pattern(rf"\b{_LONG_AGO}|(?<!\bdo )\bnothing\b")
# Running the meeting is not an outcome of it.
_HOUSEKEEPING = _pattern(
    r"\b(?:my screen|move on(?!-)|get started(?! on)|next slide|next (?:item|topic)|ask you"
    r"|a (?:second|moment|minute)(?!-| (?!(?:to|and|or|of|while|here|please|now|so|I|we)\b)\w)"
    r"|(?:few|some|couple of) (?:more )?questions|let you (?:go|finish)|call it a day)\b"
)
_THINGS_DO = _pattern(rf"\b(?:{'|'.join(VERBS_OF_THINGS)})$")
_NO_OBJECT = _pattern(
    rf"(?: (?:up|out|off|down|over))?(?:[^\w\s]|$| (?:{_SOON}|\w+ly|again|soon|late|early|a lot"
    r"|in|on|at|to|by|for|from|with|after|before|until|when|if|as|and|over|every)\b)"
)
_PLURAL = re.compile(r"[^aisu]s$")
_MIN_WORDS = 4


def read(text: str) -> Cue | None:
    only_talk = _HOUSEKEEPING.search(text) or _BYGONE.search(_DATED_THING.sub("", text))
    if len(text.split()) < _MIN_WORDS or _STORY.search(text):
        return None
    if only_talk and (_DECIDED.search(text) or not _DEADLINE.search(text)):
        return None
    when = due(text)
    if not _QUESTION.search(text):
        if _stated(_DECIDED, text) and len(set(terms(text))) >= 2:
            return Cue(Kind.DECISION)
        if _stated(_PROMISES, text) or (when and _stated(_INTENDS, text)):
            return Cue(Kind.PROMISE, due=when)
        if match := _stated(_ACTION_ITEM, text):
            return Cue(Kind.TASK, _name(match), when)
        if (match := _stated(_ASSIGNS, text) or _stated(_OWNS, text)) and _names_a_doer(match):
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


def asks(text: str) -> bool:
    return bool(_QUESTION.search(text))


def assents(text: str) -> bool:
    yes = _ASSENT.match(text)
    if yes is None or asks(text) or objects(text):
        return False
    rest = text[yes.end() :]
    return bool(_UNDERTAKES.match(rest)) or not re.search(r"\w", _undated(rest))


def objects(text: str) -> bool:
    return bool(_OBJECTS.search(text))


def adds_work(reply: str, request: str) -> bool:
    if (promise := _UNDERTAKES.search(reply)) is None:
        return False
    promised = set(terms(_undated(reply[promise.end() :])))
    return bool(promised and (_BESIDES.search(reply) or promised.isdisjoint(terms(request))))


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
    return None if _DOUBT.search(_PREAMBLE.sub("", lead)) else match


def _undated(text: str) -> str:
    return _WHEN.sub("", _DEADLINE.sub("", text))


def _names_a_doer(match: re.Match[str]) -> bool:
    """A sentence's first word has a capital anyway, so "Prices will change" needs more to go by."""
    if (name := _name(match)) is None:
        return False
    if match.start() > 0 or not _THINGS_DO.search(match[0]) or "," in match[0]:
        return True
    if _NO_OBJECT.match(match.string, match.end()):
        return False
    return not _PLURAL.search(name) or bool(_DEADLINE.search(match.string))


def _name(match: re.Match[str]) -> str | None:
    # Any word has a capital at the start of a sentence.
    words = [word for word in (match["name"] or "").split() if word.lower() not in COMMON]
    return " ".join(words) or None

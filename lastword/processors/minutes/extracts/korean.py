"""How Korean words a decision, a commitment and a deadline: mostly by a sentence's ending."""

import re
from collections.abc import Iterator

from lastword.processors.minutes.extracts.cues import Cue, Kind


def _ending(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{text})\W*$")


def _syllables_ending_in(final: int) -> str:
    """A character class of the syllables with this final consonant, as Unicode numbers them."""
    return f"[{''.join(map(chr, range(ord('가') + final, ord('힣') + 1, 28)))}]"


_L, _B = _syllables_ending_in(8), _syllables_ending_in(17)  # 할, 볼, 드릴; 합, 봅, 갑

_DAY = (
    r"(?:(?:이번|다음|다다음|차|이(?=달)) ?(?:주|달|분기)"
    r"(?: ?[월화수목금토일]요일| ?\d+일| ?[초말])?"
    r"|[월화수목금토일]요일|(?:\d+월 ?)?\d+일|\d+월(?: ?[초말]| 중순)?|오늘|내일|모레|금주"
    r"|[주월연]말|(?:다음 )?(?:회의|미팅)(?= ?[전때]))"
)
_TIME = r"(?:(?:오전|오후|아침|점심|저녁|퇴근)(?: ?\d+시)?|\d+시)"
_BY = r"(?:[전때중] ?)?(?:까지|중으로|중에|안에|안으로|내로|내에)"
_DEADLINE = re.compile(rf"(?:{_DAY}(?: ?{_TIME})?|{_TIME}) ?{_BY}")
_WHEN = re.compile(rf"(?!\d+[월일](?! ?\d+일)|오늘은){_DAY}(?: ?{_TIME})?|회의 (?:끝나고|후에?)")

_PAST = r"(?:습니다|어요|다|고요?|죠|음|으니까?|으며)(?![가-힣])"
_DECIDED = re.compile(
    rf"(?:기로|[걸것]으?로) ?(?:최종 )?(?:했|하였|됐|되었){_PAST}"
    r"|(?:기로|[걸것거]으?로) ?(?:하겠습니다|합니다|하시죠|하자|할게요|해요|함\b)"
    rf"|(?:결정|확정|합의|의결|승인|채택|가결)[을이]? ?(?:(?:했|하였|됐|되었|났|내렸){_PAST}"
    r"|하겠습니다|합니다|할게요|입니다|짓겠습니다)"
    rf"|(?<!바)로 ?(?:정했{_PAST}|(?:정|진행|결정|확정)?(?:하겠습니다|합시다|하죠)"
    r"|가겠습니다|갑시다|가시?죠|갈게요)"
)
_PROPOSES = _ending(
    rf"{_B}시다|[하시]죠|하자|제안합니다"
    r"|[게건] (?:어때요|어떨까요|어떻습니까|좋겠(?:습니다|어요|네요))"
)
_PROMISES = _ending(rf"겠습니다|{_L}[게께]요?")
_PLANS = _ending(rf"{_L} (?:예정|계획)(?:입니다|이에요)|야 (?:합니다|해요|됩니다|돼요)")
_ASSIGNS = re.compile(rf"기로 ?(?:했|하셨|하였){_PAST}|(?:맡|담당)(?:습니다|합니다)")
_REQUESTS = _ending(
    r"주세요|주십시오|주시겠(?:어요|습니까)|주실 수 (?:있나요|있을까요|있으세요|있어요)|주실래요"
    r"|부탁 ?(?:드립니다|드려요|드릴게요|합니다|해요|드리겠습니다)"
    r"|주시기 바랍니다|주시면 (?:좋|감사하)겠습니다"
)
_TITLE = r"(?:대리|과장|차장|부장|팀장|실장|이사|매니저|책임|선임)"
_NAME = r"(?:[가-힣]|[가-힣]{2}[^\W은는을를에])"  # A family or full name, with no particle.
_PERSON = rf"(?:{_NAME} ?)?{_TITLE}님?|[가-힣]{{2,3}} ?[씨님]"
_OWNER = re.compile(rf"\b(?!날씨)({_PERSON}|\w+ ?팀(?=[이은에]))(?:이|가|께서는?|은|는|에서|,)?\s")
_DOER = re.compile(rf"\b(?!날씨)({_PERSON}|\w+ ?팀)(?:이|가|께서|에서)\s")
_I = re.compile(r"\b(?:제가|저는|저도|내가|저희가)")
_WORK = re.compile(
    r"보내|보낼|공유|정리|작성|준비|확인|검토|수정|전달|연락|처리|조사|올[리릴려]|만들|맡|담당|예약"
    r"|제출|배포|반영|업데이트|테스트|알아[보볼봐]|고[치칠쳐]|잡[겠을아]|요청|문의|챙[기길겨]"
    r"|알려|계산|분석|섭외|주문|신청|점검|마련|구매|발송"
)
# -겠습니다 is also how one greets, guesses and runs a meeting.
_COURTESY = re.compile(
    r"(?:알|모르|좋|뵙|먹|쉬|같|있|없|되|힘들|어렵|바라)겠습니다\W*$"
    r"|(?:감사|수고|기대|반대|찬성|동의|생각|인사)[하할][겠게]"
    r"|(?:시작|소개|설명|말씀|이야기|얘기|질문|마무리|종료|발표)[을를]? ?(?:해 ?)?"
    r"(?:하|할|드리|드릴|보|볼)(?:도록 하)?[겠게]"
    r"|마[치칠][겠게도]|넘어[가갈갑]|보여 ?드[리릴]|들어 ?[보볼]|여[쭤쭙]|여기까지|화면을? 공유"
    r"|(?:같이|함께) .*[보볼][겠게]|잠[시깐]만|잘 부탁|다음 (?:안건|주제|슬라이드)|수고하셨"
)
_DOUBT = re.compile(
    r"만약|만일|아마(?:도)?\b|어쩌면|[다라]면\b|다고 (?:치|가정)"
    r"|\b(?:안|못) ?(?:했|됐|정했|하겠|할게|[가-힣]+겠습니다)|않[겠을][습게]"
)
# Before a verb such as 쓴 or 했던, a past time dates a thing and not the sentence.
_BYGONE = re.compile(
    r"(?:예전에|작년에|년 전에?+)(?! (?:\w*(?:던|쓴|만든|받은|한|된)|산|낸) )|어렸을"
)
_QUESTION = re.compile(r"(?:\?|[습입합됩]니까|까요|나요|[인건한은는]가요|을까|할까)\W*$")
_YES = (
    r"(?:네+|예|넵|응|그럼요|그래요?|좋(?:습니다|아요?|네요|죠)|알겠(?:습니다|어요)|물론(?:이죠|입니다)?"
    r"|(?:저도 )?(?:동의|찬성)(?:합니다|해요|입니다)|그러시?죠|좋은 (?:생각|것 같)\w+"
    r"|(?:제가 )?그렇게 (?:하시?죠|합시다|해요|하겠습니다|할게요))"
)
_ASSENT = re.compile(rf"\W*(?:[아어음]\W+)*{_YES}\b(?:\W+(?:{_YES}|그럼|감사합니다)\b)*\W*")
_OBJECTS = re.compile(
    r"근데|그런데|지만|어렵|어려|힘들|\b안 |못 |않|반대|글쎄|싫"
    r"|아니[요오에]|아닙|아뇨|곤란|무리[예입]|거절|사양|빠[지질][겠게]"
)
_BESIDES = re.compile(r"그리고|(?<![저나])도\s")

_PARTICLE = re.compile(
    r"(?<=..)(?:(?:하|했|합|해|한|할|되|됐|됩|된|될|입니|이었|였|이에|예요|이라|인데).*"
    r"|(?:에서|으로|에게|까지|부터|보다|처럼|[은는이가을를에로와과의도만들])+)$"
)
_COMMON = re.compile(
    r"그[래러런럼렇리게거것건걸냥때]|이[거것건걸게런렇제번]|저[희는도]|제가|우리|여러분|근데|하지만"
    r"|정말|진짜|너무|아주|많이|조금|지금|일단|오늘|다들|모두|어떤|어떻|무슨|때문|생각|말씀|감사"
    r"|안녕|수고|알겠|[있없같했좋됐않것]|[하되][는고면지게겠죠]|[합됩입겁]니|[해돼][요서]|거[예에죠]"
)
_MIN_WORDS = 3


def read(text: str) -> Cue | None:
    deadline = _DEADLINE.search(text)
    only_courtesy = _COURTESY.search(text) and not deadline and "기로" not in text
    if len(text.split()) < _MIN_WORDS or _DOUBT.search(text) or only_courtesy:
        return None
    if _BYGONE.search(text) and not (_PROMISES.search(text) or _REQUESTS.search(text)):
        return None
    when, myself = due(text), _I.search(text)
    owner = match[1] if (match := _OWNER.search(text)) else None
    if _REQUESTS.search(text) and (when or owner or "좀" in text or _WORK.search(text)):
        is_order = (deadline or (owner and _WORK.search(text))) and not asks(text)
        return Cue(Kind.TASK if is_order else Kind.REQUEST, owner, when)
    if not asks(text):
        if (doer := _DOER.search(text)) and _ASSIGNS.search(text):
            return Cue(Kind.TASK, doer[1], when)
        if myself and (_PROMISES.search(text) or (deadline and _ASSIGNS.search(text))):
            return Cue(Kind.PROMISE, due=when)
        if _DECIDED.search(text):
            return Cue(Kind.DECISION)
        if _PROMISES.search(text) and (deadline or _WORK.search(text)):
            return Cue(Kind.PROMISE, due=when)
        if _PLANS.search(text) and deadline:
            return Cue(Kind.PROMISE if myself else Kind.TASK, owner, when)
    return Cue(Kind.PROPOSAL) if _PROPOSES.search(text) else None


def due(text: str) -> str | None:
    match = _DEADLINE.search(text) or _WHEN.search(text)
    return match[0] if match else None


def is_aside(text: str) -> bool:
    return bool(_QUESTION.search(text) or _COURTESY.search(text) or text.startswith("만약"))


def asks(text: str) -> bool:
    return bool(_QUESTION.search(text))


def assents(text: str) -> bool:
    yes = _ASSENT.match(text)
    if yes is None or asks(text) or objects(text):
        return False
    rest = text[yes.end() :]
    does = _I.search(rest) or _WORK.search(rest) or due(rest)
    return not rest or bool(does and _PROMISES.search(rest) and not _COURTESY.search(rest))


def objects(text: str) -> bool:
    return bool(_OBJECTS.search(text))


def adds_work(reply: str, request: str) -> bool:
    rest = _WHEN.sub("", _DEADLINE.sub("", _ASSENT.sub("", reply, count=1)))
    things = " ".join(word for word in rest.split()[:-1] if not _WORK.match(word))
    promised = set(terms(things)) - {"바로"}
    return bool(promised and (_BESIDES.search(rest) or promised.isdisjoint(terms(request))))


def terms(text: str) -> Iterator[str]:
    """The words that carry a topic, less their particles and endings."""
    for word in re.findall(r"[가-힣]{2,}", text):
        if not _COMMON.match(word):
            yield _PARTICLE.sub("", word)

"""Invented meetings, model-labelled. Each line is: label, speaker's number, words.

The label is D for a decision, A for an action, and a dot for neither.
"""

from lastword.processors.minutes import Line

MEETINGS = {}

MEETINGS["en-launch"] = """
. 0 Okay, let's get started. I'll share my screen.
. 0 The beta now has 1,200 active users, and weekly retention is at 41 percent.
. 1 The biggest complaint from beta users is that sync fails on slow connections.
. 2 Have we decided what to do about the Android tablet layout?
. 0 We haven't decided on that yet.
. 1 If we decided to delay the launch, marketing would lose the conference slot.
. 2 I'll be honest, the sync bug worries me more than the conference.
D 0 All right, we've agreed to move the launch to March 12th.
A 1 I'll fix the sync retry logic by Friday.
A 0 Can you update the press release with the new date?
. 2 Sure, I can do that tomorrow.
. 0 Next topic is pricing.
. 2 The survey shows most teams would pay between eight and twelve dollars per seat.
. 1 We should drop the free tier entirely.
. 2 Yeah, but that would kill our signups.
D 0 Let's go with ten dollars per seat and keep the free tier.
A 0 Priya will draft the pricing page before the next meeting.
. 1 Maybe I'll look into annual plans at some point.
D 2 I propose we hire a contractor for the support backlog.
. 0 Agreed.
. 1 I won't send the newsletter this week.
. 0 Thanks everyone, I'll see you next week.
"""

MEETINGS["ko-launch"] = """
. 0 자 그럼 주간 회의를 시작하겠습니다.
. 1 네 먼저 지난주 매출 현황부터 말씀드리겠습니다.
. 1 지난주 온라인 매출은 전주 대비 12퍼센트 증가했고 신규 가입자는 삼천 명입니다.
. 2 결제 오류 때문에 고객 문의가 두 배로 늘었습니다.
. 0 출시일은 미루기로 했나요?
. 1 아직 결정하지 않았습니다.
. 2 만약 출시를 미루기로 했다면 광고 일정도 바꿔야 합니다.
D 0 논의한 대로 출시일은 3월 12일로 연기하기로 했습니다.
A 2 결제 오류는 제가 금요일까지 수정하겠습니다.
A 0 김 대리님, 보도 자료는 다음 주 월요일까지 보내 주세요.
. 1 네 알겠습니다.
. 0 다음 안건으로 넘어가겠습니다.
. 1 설문 결과 고객 대부분이 월 만 원 정도의 요금을 선호했습니다.
. 2 그건 잘 모르겠습니다.
D 0 그럼 요금은 월 구천구백 원으로 확정하겠습니다.
A 0 가격 페이지는 디자인팀이 맡기로 했습니다.
D 2 고객 센터 인력을 두 명 더 뽑는 게 어떨까요?
. 0 좋습니다.
A 1 OK, I'll post the job ad tomorrow.
A 2 회의록은 제가 정리해서 공유할게요.
. 0 오늘 회의는 여기서 마치겠습니다.
"""


def labelled(script):
    """The meeting's lines, and the ids of its decisions and of its actions."""
    rows = [row.split(" ", 2) for row in script.strip().splitlines()]
    lines = [
        Line(f"0-0-{n}", n * 5000, f"SPEAKER_0{speaker}", "en" if text.isascii() else "ko", text)
        for n, (_, speaker, text) in enumerate(rows)
    ]
    return lines, *({f"0-0-{n}" for n, row in enumerate(rows) if row[0] == mark} for mark in "DA")

"""Invented, model-labelled meetings that the wording rules were not tuned on. Keep it so."""

UNSEEN = [
    """
. 0 The warehouse shipped nine thousand orders last month, a record for us.
. 1 Returns are also up, mostly damaged glassware.
. 2 The new boxes are thinner than the samples we were shown.
. 1 Did we agree to a minimum order with that supplier?
D 0 No, and we have decided to go back to the old supplier.
A 2 I'll phone them this afternoon and place an order.
. 1 If the courier raises prices again, we'll switch to rail.
D 1 I suggest we add a second packing shift in November.
. 0 Sounds good.
A 0 Nadia will hire the temporary staff by October 20th.
. 2 I'm going to sound like a broken record, but the scanners are slow.
D 0 Fine, new scanners it is.
A 0 Could you get me three quotes?
. 2 Of course.
A 1 The safety training is on me, should be done next week.
. 0 Let me think about the rest.
""",
    """
. 0 The paper's deadline is the ninth of February, so we have five weeks.
. 1 The second experiment did not replicate, and the effect is half the size.
. 2 I'll admit the sample was small.
D 0 We agreed to leave the second experiment out of the paper.
A 1 I will rerun the analysis with the corrected labels by Monday.
. 2 Should we submit to the workshop instead?
. 0 I'm not sure we should.
D 0 Let's stick with the main conference.
A 2 I'm going to rewrite the introduction over the weekend.
A 0 We have to upload the dataset before the end of January.
. 1 Last year we decided to wait and got scooped.
D 0 Author order will be alphabetical.
A 1 I'll ask the library about the licence.
. 2 Perhaps I'll try a bigger model later.
""",
    """
. 0 그럼 입주자 대표 회의를 시작하겠습니다.
. 1 지하 주차장 누수 민원이 이번 달에만 열두 건 들어왔습니다.
. 2 보수 공사 견적은 삼천만 원 정도입니다.
D 0 주차장 보수 공사는 4월에 하기로 의결했습니다.
A 1 업체 세 곳에 제가 다음 주까지 견적을 요청하겠습니다.
. 2 관리비도 올리기로 했습니까?
D 0 관리비는 올해 동결하기로 했습니다.
. 1 주민들이 좋아하시겠습니다.
D 2 놀이터 바닥도 이번에 같이 교체하죠.
. 0 네, 동의합니다.
A 0 안내문은 관리소장님께서 금요일까지 붙여 주세요.
. 2 전기차 충전기는 보조금이 나온다면 설치하겠습니다.
A 2 보조금은 구청에 한번 물어볼게요.
. 0 이상으로 회의를 마치겠습니다.
""",
    """
. 0 이번 캠페인 클릭률은 2퍼센트로 목표보다 낮았어요
. 1 영상 광고가 배너보다 전환율이 세 배 높았습니다
D 0 그러면 배너 광고는 중단하는 걸로 하죠
D 0 남은 예산은 전부 영상에 씁니다
A 1 새 영상 시안은 수요일까지 만들어서 공유드리겠습니다
. 2 인플루언서 협업은 어떻게 할까요
. 0 그건 아직 결정 못 했어요
A 0 현우 씨가 후보 리스트 좀 뽑아 주세요
. 2 네 알겠습니다
. 1 제가 하나만 덧붙이겠습니다
. 1 landing page 로딩이 너무 느려서 이탈이 많습니다
A 2 그건 제가 개발팀에 전달할게요
D 0 다음 캠페인은 6월 1일 시작으로 확정했습니다
. 0 다들 점심 맛있게 드세요
""",
]

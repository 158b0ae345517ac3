import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastword.storage.matching import Query, keys_of_line


def nfd(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("query", "line", "marked"),
    [
        ("회의록", "어제 회의록을 보냈습니다.", ["회의록"]),
        ("회의", "주간회의에서 회의록을", ["회의", "회의"]),
        ("팀", "개발팀은", ["팀"]),
        ("회의 의록", "회의록", ["회의록"]),
        ("가", "각자", []),
        ("회의", "사회 의견", []),
        ("회의록", "회의 의록", []),
        (nfd("회의록"), "회의록을", ["회의록"]),
        ("회의록", nfd("그 회의록을"), [nfd("회의록")]),
        ("회의록을", "회의록이 없어요. 회의록을, 회의록.", ["회의록", "회의록을", "회의록"]),
        ("서울에서는", "서울로 갑니다", ["서울"]),
        ("부산으로?", "부산에서도", ["부산"]),
        ("API를", "API가 APIs", ["API"]),
        ("3분기에", "3분기 실적", ["3분기"]),
        ("전문가", "전문적인 전문가가", ["전문가"]),
        ("결과", "결은 다르다", []),
        ("api", "새 API를 씁니다", ["API"]),
        ("3분기", "3 분기 실적", ["3 분기"]),
        ("コーヒー", "このコーヒー、", ["コーヒー"]),
        ("預算", "明年的預算是", ["預算"]),
        ("बजट", "यह बजट है", ["बजट"]),
        ("BUDGET", "Two budgets", ["budget"]),
        ("get", "the budget gets", []),
        ("ai", "We said AI, not aid.", ["AI"]),
        ("internationalisation", "internationalization", []),
        ("audit budget", "Budget for the audit", ["Budget", "audit"]),
        ("audit budget", "The audit", []),
        ("strasse cafe", "🙂 Straße, CAFÉ", ["Straße", "CAFÉ"]),
        ("бюджет", "Бюджета", ["Бюджет"]),
        ("istanbul", "İstanbul", ["İstanbul"]),
        ("don't", "I don\N{RIGHT SINGLE QUOTATION MARK}t", ["don\N{RIGHT SINGLE QUOTATION MARK}t"]),
        ("3.5", "5 or 3", []),
        ("3.5", "version 3.5", ["3.5"]),
        ("cats OR dogs", "cats", []),
        ("-cats !dogs", "cats and dogs", ["cats", "dogs"]),
        ('"dogs & (cats:*', "cats and dogs", ["cats", "dogs"]),
        ("c.ts", "cats", []),
        ("% _ * \0", "100% a_b *", []),
    ],
)
def test_what_a_query_finds(query, line, marked):
    assert [line[start:end] for start, end in Query(query).matches(line)] == marked


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    st.text("ab B1-.'é\u0301ß회의가을\u1100\u1161\u11a8ーの\u200d\u02bc", max_size=20), st.data()
)
def test_the_index_misses_no_line_that_matches(line, data):
    query = Query(line[data.draw(st.slices(len(line)))])
    assert not query.matches(line) or set(query.keys) <= set(keys_of_line(line))

"""When the row that the events give is not trusted. Each case needs more than one accident."""

import pytest

from lastword.cli.replay.facts import Facts
from lastword.cli.replay.findings import Verdict
from lastword.cli.replay.history import History
from lastword.cli.replay.judgement import judge
from lastword.streams.meeting.row import Kind
from tests.rules.scene import WEBHOOKS, Scene


def recording():
    scene = Scene()
    scene.record(range(14))
    return scene.meeting


def transcribed():
    return Scene().complete().meeting


@pytest.mark.parametrize(
    ("row", "history", "facts", "reason"),
    [
        (recording, {}, {"transcript_closed": True}, "people may have edited"),
        (recording, {}, {"released": True}, "its audio has been deleted"),
        (transcribed, {"minutes_tried": 0}, {"released": True}, "call the minutes model again"),
        (transcribed, {"guessed": True}, {"ended": True}, "today's would cut it short"),
    ],
)
def test_a_row_that_could_do_harm_is_not_restored(row, history, facts, reason):
    assert judge(History(None, row(), whole=True), Facts(known=True)).verdict is Verdict.MEND
    judgement = judge(History(None, row(), whole=True, **history), Facts(known=True, **facts))
    assert (judgement.verdict, judgement.row) == (Verdict.CANNOT, None)
    assert reason in judgement.text


def test_a_row_that_has_finished_the_meeting_since_the_wipe_is_kept():
    kept = transcribed()
    judgement = judge(History(kept, recording(), whole=True), Facts(known=True))
    assert judgement.row.transcription_complete
    assert judgement.row.status.version > kept.status.version


def test_an_erased_meeting_gets_no_row_even_if_its_erasure_is_not_in_the_log_yet():
    judgement = judge(History(None, recording(), whole=True), Facts(known=True, erased=True))
    assert (judgement.verdict, judgement.row) == (Verdict.LEAVE, None)


def test_a_row_that_would_offer_deleted_audio_is_not_restored():
    history = History(None, Scene(keep_audio_s=60).complete().meeting, whole=True, guessed=True)
    assert judge(history, Facts(known=True, ended=True, trimmed=True)).row.audio_is_kept
    assert judge(history, Facts(known=True, ended=True, released=True)).verdict is Verdict.CANNOT


def test_todays_webhooks_are_not_sent_for_meetings_whose_settings_are_gone():
    row, facts = Scene(**WEBHOOKS).complete().meeting, Facts(known=True, ended=True, released=True)
    assert judge(History(None, row, whole=True), facts).row.job_of(Kind.WEBHOOK)
    assert not judge(History(None, row, whole=True, guessed=True), facts).row.job_of(Kind.WEBHOOK)

"""Recording through the real page: whatever happens on the way, the last words arrive."""

import os
import signal
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.api import notices, words
from tests.browser.recording import NOTHING, Network, button, meeting_of, stored
from tests.voices import RATE, say, silence
from tests.waiting import eventually

# A tone in the microphone marks the moment, since a busy machine plays the file late.
CUE_HZ = 7000
LISTEN_FOR_CUE = f"""
const devices = navigator.mediaDevices ?? {{}};  // about:blank has none.
const open = devices.getUserMedia?.bind(devices);
devices.getUserMedia = async (wanted) => {{
  const microphone = await open(wanted);
  const context = new AudioContext();
  const analyser = new AnalyserNode(context, {{ fftSize: 16384, smoothingTimeConstant: 0 }});
  const source = context.createMediaStreamSource(microphone);
  source.connect(analyser);
  const levels = new Float32Array(analyser.frequencyBinCount);
  window.cue = new Promise((heard) => {{
    const timer = setInterval(() => {{
      analyser.getFloatFrequencyData(levels);
      if (levels[Math.round(({CUE_HZ} * analyser.fftSize) / context.sampleRate)] < -45) return;
      clearInterval(timer);
      heard(source);
    }}, 10);
  }});
  return microphone;
}};
"""


@pytest.fixture
def record(stack, open_page):
    """Presses Record. Each run hears the same sentence, with a cue after "Friday"."""
    cue = np.sin(2 * np.pi * CUE_HZ * np.arange(RATE // 2) / RATE) / 2
    before, after = say("The budget was approved on Friday"), say("and the offer to every customer")

    def record(**options):
        page = open_page(microphone=np.concatenate([silence(0.5), before, cue, after]), **options)
        page.context.add_init_script(LISTEN_FOR_CUE)
        page.evaluate(f"() => {{ {LISTEN_FOR_CUE} }}")
        page.on("dialog", lambda dialog: dialog.accept())
        button(page, "Record").click()
        return page

    return record


def press_in_mid_sentence(page, name):
    expect(button(page, "Pause")).to_be_enabled()
    button(page, name).evaluate(
        """async (button) => {
          await Promise.race([cue, new Promise((_, fail) => setTimeout(fail, 60_000, "no cue"))]);
          button.click();
        }"""
    )


def assert_heard(meeting, page, times):
    export = meeting.finished()
    assert [words(export).count(word) for word in ("budget", "friday")] == [times, times], export
    assert (len(export["runs"]), export["gaps"]) == (times, [])
    assert "end_unconfirmed" not in notices(export)
    eventually(lambda: stored(page) == NOTHING)
    return export


def test_pause_and_end_in_mid_sentence_keep_the_last_word(stack, record):
    page = record()
    press_in_mid_sentence(page, "Pause")
    meeting = meeting_of(stack, page)
    meeting.until(lambda it: it["state"] == "paused")
    button(page, "Resume").click()
    press_in_mid_sentence(page, "End")
    assert "customer" not in words(assert_heard(meeting, page, times=2))


def test_pause_resume_and_end_with_the_network_cut_arrive_after_a_reload(stack, record):
    with closing(Network(stack)) as network:
        page = record(url=network.url)
        meeting = meeting_of(stack, page)
        meeting.until(lambda it: it["duration_ms"] > 0)
        network.cut()
        press_in_mid_sentence(page, "Pause")
        button(page, "Resume").click()
        press_in_mid_sentence(page, "End")
        expect(page.locator(".recorder.ending")).to_be_visible()
        eventually(lambda: stored(page)["ends"])
        assert [run["open"] for run in meeting.get()["runs"]] == [True]

        page.goto("about:blank")
        network.mend()
        page.goto("/")
        assert_heard(meeting, page, times=2)


def test_a_reload_costs_at_most_the_unfinished_chunk_and_a_killed_gateway_nothing(stack, record):
    page = record()
    meeting = meeting_of(stack, page)
    expect(button(page, "Pause")).to_be_enabled()
    page.evaluate("cue.then(() => new Promise((later) => setTimeout(later, 1200)))")
    page.reload()
    meeting.until(lambda it: it["state"] == "paused")

    button(page, "Resume").click()
    meeting.until(lambda it: len(it["runs"]) == 2 and it["runs"][1]["duration_ms"] > 0)
    os.kill(stack.pid("gateway"), signal.SIGKILL)
    press_in_mid_sentence(page, "End")
    stack.wait_until_ready()
    assert_heard(meeting, page, times=2)


def test_an_end_from_another_device_makes_the_recorder_flush(stack, record):
    page = record()
    meeting = meeting_of(stack, page)
    expect(button(page, "Pause")).to_be_enabled()
    page.evaluate("cue.then(() => {})")
    meeting.do("POST", "/end")
    assert_heard(meeting, page, times=1)
    expect(button(page, "Pause")).to_be_hidden()


def test_a_denied_microphone_gets_a_clear_message(open_page):
    page = open_page(permissions=[], flags=["--deny-permission-prompts"])
    button(page, "Record").click()
    expect(page.get_by_role("status").filter(has_text="microphone is blocked")).to_be_visible()
    expect(button(page, "Record")).to_be_enabled()

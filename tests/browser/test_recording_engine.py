"""The recording engine by itself, in real Chromium against the real gateway."""

import io
from contextlib import closing

import av
import numpy as np
import pytest
from playwright.sync_api import Error

from lastword.gateway.admission import MAX_FRAME_BYTES
from tests.api import words
from tests.browser.recording import NOTHING, Network, button, meeting_of, stored
from tests.recorder import MP4_AAC, OGG, RATE, WEBM, record
from tests.voices import say, silence
from tests.waiting import eventually

BLANK = "/healthz"
LOAD = """async (id) => {
  window.engine = await import("/static/test/recording/index.js");
  engine.belongTo("local");
  window.recorder = new engine.Recorder(id);
}"""
NO_SOCKETS = """() => {
  window.WebSocket = class extends WebSocket { constructor(url) { super(url, "no-ticket") } };
}"""
HUM = np.sin(np.arange(60 * RATE) / 10) / 4


@pytest.fixture
def meeting(stack):
    return stack.api.create(language="en")


def load(page, meeting):
    page.evaluate(LOAD, meeting.id)
    return page


def until(page, expression):
    eventually(lambda: page.evaluate(expression))


def outcome(page, call="recorder.start()"):
    return page.evaluate(
        f"async () => {{ await {call}; return [recorder.state, recorder.problem] }}"
    )


def test_a_microphone_that_is_denied_or_missing_opens_no_run(open_page, meeting):
    page = load(open_page(BLANK, permissions=[], flags=["--deny-permission-prompts"]), meeting)
    assert outcome(page) == ["idle", "microphone_denied"]
    page.context.grant_permissions(["microphone"])
    assert outcome(page, "recorder.start({deviceId: 'gone'})") == ["idle", "microphone_missing"]
    assert meeting.get()["state"] == "not_started"
    assert page.evaluate("engine.listMicrophones()")


def test_an_unplugged_microphone_closes_the_run(open_page, meeting):
    page = load(open_page(BLANK, microphone=HUM), meeting)
    page.evaluate("""() => {
      const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
      navigator.mediaDevices.getUserMedia = async (wanted) => (window.mic = await open(wanted));
    }""")
    page.evaluate("recorder.start()")
    until(page, "recorder.safeMs > 0 && recorder.level > 0.5")
    page.evaluate("mic.getTracks()[0].stop()")
    until(page, "recorder.delivered")
    assert outcome(page, "0") == ["paused", "microphone_unplugged"]
    assert meeting.get()["state"] == "paused"
    assert stored(page) == NOTHING


def test_one_refused_chunk_does_not_cost_the_recording(open_page, meeting):
    """Behind a proxy that lets no WebSocket through, and with no room in IndexedDB."""
    page = load(open_page(BLANK, microphone=HUM), meeting)
    page.evaluate(NO_SOCKETS)
    page.evaluate("""() => {
      IDBObjectStore.prototype.put = () => { throw new DOMException("", "QuotaExceededError") };
    }""")
    puts = []
    page.on("response", lambda it: it.url.endswith("/chunks/0") and puts.append(it.status))
    page.route("**/chunks/0", lambda route: route.fulfill(status=413), times=1)
    page.evaluate("recorder.start()")
    until(page, "recorder.safeMs > 1500")
    assert outcome(page, "0") == ["recording", "storage_full"]
    page.evaluate("recorder.end()")
    export = meeting.finished()
    assert (puts, export["gaps"]) == ([413, 204], [])
    assert export["duration_ms"] > 1500


def test_a_second_tab_leaves_a_live_run_alone_until_its_tab_crashes(open_page, meeting):
    first = load(open_page(BLANK, microphone=HUM), meeting)
    first.evaluate("recorder.start()")
    second = first.context.new_page()
    second.goto(BLANK)
    load(second, meeting).evaluate("void engine.resumeUploads()")
    assert outcome(second) == ["idle", "another_device"]
    assert outcome(first, "0") == ["recording", None]
    assert meeting.get()["state"] == "in_progress"

    captured_ms = first.evaluate("recorder.safeMs")
    with pytest.raises(Error):
        first.goto("chrome://crash")
    meeting.until(lambda it: it["state"] == "paused")
    assert meeting.get()["duration_ms"] > captured_ms - 200
    assert outcome(second) == ["recording", None]


def test_a_run_that_another_device_left_open_is_closed_only_on_request(open_page, meeting):
    meeting.open_run()
    page = load(open_page(BLANK, microphone=silence(60)), meeting)
    assert outcome(page) == ["idle", "another_device"]
    assert outcome(page, "recorder.start({takeOver: true})") == ["recording", None]
    assert [run["open"] for run in meeting.get()["runs"]] == [False, True]
    assert page.evaluate("engine.stranded.list()") == []
    until(page, "recorder.silent")


def test_a_lost_answer_and_a_cut_network_leave_one_whole_run(stack, open_page, meeting):
    with closing(Network(stack)) as network:
        page = load(open_page(BLANK, microphone=HUM, url=network.url), meeting)
        page.route("**/runs", lambda route: (route.fetch(), route.abort()), times=1)
        page.evaluate("recorder.start()")
        until(page, "recorder.safeMs > 0")
        network.cut()
        until(page, "!recorder.online && recorder.pendingMs > 2000")
        assert stored(page)["chunks"] > 0
        network.mend()
        until(page, "recorder.online && recorder.pendingMs < 1000")
        pressed_at_ms = page.evaluate("recorder.end(), recorder.elapsedMs")
        export = meeting.finished()
    assert (len(export["runs"]), export["gaps"]) == (1, [])
    assert export["duration_ms"] > pressed_at_ms, "the audio on its way to the encoder was dropped"


def test_shared_sound_is_mixed_in_and_mp4_will_do(open_page, meeting):
    """Headless Chromium has no tab to pick, so a Web Audio stream stands in for one."""
    page = load(open_page(BLANK, microphone=say("The budget was approved.")), meeting)
    page.evaluate(
        """(samples) => {
          const context = new AudioContext();
          const buffer = context.createBuffer(1, samples.length, 16000);
          buffer.copyToChannel(new Float32Array(samples), 0);
          const source = new AudioBufferSourceNode(context, { buffer });
          const tab = source.connect(new MediaStreamAudioDestinationNode(context));
          source.onended = () => recorder.end();
          const picks = [() => new MediaStream(), () => (source.start(), tab.stream)];
          navigator.mediaDevices.getDisplayMedia = async () => picks.shift()();
        }""",
        np.concatenate([silence(3), say("We meet again on Friday.", 1), silence(1)]).tolist(),
    )
    page.evaluate("void (MediaRecorder.isTypeSupported = (type) => type === 'audio/mp4')")
    start = "recorder.start({shareSound: true})"
    assert outcome(page, start) == ["idle", "share_has_no_sound"]
    assert outcome(page, start) == ["recording", None]
    assert {"approved", "friday"} <= set(words(meeting.finished()))


def test_audio_that_came_too_late_is_kept_and_can_become_a_meeting(stack, open_page, meeting):
    speech = np.concatenate([silence(3), say("The budget was approved on Friday.")])
    with closing(Network(stack)) as network:
        page = load(open_page(BLANK, microphone=speech, url=network.url), meeting)
        page.evaluate("recorder.start()")
        until(page, "recorder.safeMs > 0")
        network.cut()
        meeting.do("POST", "/end")
        meeting.do("DELETE", "/audio")
        until(page, f"recorder.elapsedMs > {len(speech) / RATE * 1000 + 500}")
        assert page.evaluate("recorder.online") is False
        network.mend()
        until(page, "recorder.delivered")
        assert outcome(page, "0") == ["ended", "ended_elsewhere"]
        (audio,) = page.evaluate("engine.stranded.list()")

        page.goto("/")
        with page.expect_download() as download:
            button(page, "Download").click()
        heard_ms = decoded_ms(download.value.path().read_bytes())
        assert heard_ms == pytest.approx(audio["durationMs"], abs=500)

        button(page, "Make a new meeting").click()
        export = meeting_of(stack, page).finished()
        assert {"budget", "friday"} <= set(words(export))
        assert export["gaps"] == []
        assert stored(page) == NOTHING


def test_a_chunk_that_is_always_refused_is_kept_and_the_rest_goes_on(open_page, meeting):
    page = load(open_page(BLANK, microphone=HUM), meeting)
    page.evaluate(NO_SOCKETS)
    page.route("**/chunks/1", lambda route: route.fulfill(status=413))
    page.evaluate("recorder.start()")
    until(page, "recorder.safeMs > 1500 && recorder.problem === 'audio_refused'")
    page.evaluate("recorder.pause()")
    until(page, "recorder.delivered")
    assert meeting.get()["state"] == "paused"
    assert stored(page)["chunks"] == 1

    page.evaluate("recorder.resume()")
    meeting.do("DELETE")
    until(page, "recorder.delivered")
    assert outcome(page, "0") == ["ended", "meeting_erased"]
    refused, erased = page.evaluate("engine.stranded.list()")
    assert (refused["reason"], erased["reason"]) == ("refused", "meeting_erased")
    page.evaluate(
        "(all) => Promise.all(all.map((it) => engine.stranded.discard(it.id)))", [refused, erased]
    )
    assert stored(page) == NOTHING


def test_later_chunks_are_playable_in_every_format_and_the_header_holds_no_audio(open_page):
    page = open_page(BLANK)
    for mime_type in (WEBM, OGG, MP4_AAC):
        chunks = record(HUM[: 10 * RATE], mime_type, chunk_s=1)
        header, file = page.evaluate(
            """async ([mimeType, chunks]) => {
              const { headerLength, playable } = await import("/static/test/recording/containers.js");
              const first = new Uint8Array([...chunks[0], ...chunks[1]]);
              const header = first.slice(0, headerLength(mimeType, first));
              const kept = [3, 4, 7, 8].map((seq) => ({ seq, blob: new Blob([new Uint8Array(chunks[seq])]) }));
              const file = await playable({ mimeType, header, headerSeq: null }, kept);
              return [[...header], [...new Uint8Array(await file.arrayBuffer())]];
            }""",  # noqa: E501
            [mime_type, [list(chunk) for chunk in chunks]],
        )
        assert len(header) < 1000, mime_type
        assert decoded_ms(bytes(file)) == pytest.approx(4000, abs=150), mime_type


def decoded_ms(data):
    with av.open(io.BytesIO(data)) as container:
        return sum(1000 * it.samples / it.sample_rate for it in container.decode(audio=0))


def test_a_chunk_too_large_for_the_socket_goes_by_http_at_the_first_try(open_page, meeting):
    meeting.open_run()
    send = """async ([id, sizes]) => {
      const { Link } = await import("/static/test/recording/link.js");
      const link = new Link(id, 0, () => {});
      const statuses = [];
      for (const [index, size] of sizes.entries()) {
        const blob = new Blob([new Uint8Array(size)]);
        statuses.push(...(await link.send([{ seq: index + 1, offsetMs: 0, blob }])));
      }
      return statuses;
    }"""
    sizes = [MAX_FRAME_BYTES, MAX_FRAME_BYTES + 1]
    assert open_page(BLANK).evaluate(send, [meeting.id, sizes]) == [204, 204]

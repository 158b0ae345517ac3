import io
import random
from itertools import pairwise

import av
import numpy as np
import pytest

from lastword.audio import RATE, UPLOAD_MIME_TYPE, BadAudio, Recording, check_mime_type
from tests.audio.signals import likeness, part, recorded, sweep, sweep_time_ms, window
from tests.recorder import MIME_TYPES, OGG, WEBM, cut, encode, record_webm

each_type = pytest.mark.parametrize("mime_type", MIME_TYPES)


def decoded(chunks, start_ms=0, end_ms=None):
    return Recording.open(WEBM, chunks[0]).decode(enumerate(chunks), start_ms, end_ms)


@pytest.mark.parametrize("mime_type", [*MIME_TYPES, UPLOAD_MIME_TYPE, "Video/WebM ; codecs=vp8"])
def test_a_recorders_types_are_accepted(mime_type):
    assert check_mime_type(mime_type) is None


@pytest.mark.parametrize("mime_type", ["", "audio/wav", "text/plain;audio/webm", "audio/webmx"])
def test_another_type_is_refused_with_the_supported_ones(mime_type):
    with pytest.raises(BadAudio, match="audio/webm, audio/ogg, audio/mp4"):
        check_mime_type(mime_type)


@each_type
def test_a_run_decodes_to_what_was_recorded_down_to_its_last_word(mime_type):
    _, _, whole = recorded(mime_type)
    assert whole.holes == []
    assert 10_000 <= whole.end_ms <= 10_060
    assert whole.samples.dtype == np.float32
    assert len(whole.samples) == whole.end_ms * RATE // 1000
    for at_ms in (300, 5000, 9750):
        assert sweep_time_ms(whole.samples, at_ms) == pytest.approx(at_ms, abs=30)
    assert part(whole.samples, 9980, 10_000).std() > 0.15


@pytest.mark.parametrize("mime_type", [WEBM, OGG])
def test_the_encoders_delay_is_taken_out(mime_type):
    assert likeness(recorded(mime_type)[2].samples, sweep(10)) > 0.99


@each_type
def test_a_header_is_read_once_it_is_whole_whatever_the_type_claims(mime_type):
    recording, chunks, _ = recorded(mime_type)
    opened = [Recording.open("audio/ogg", chunks[0][1][:size]) for size in range(800)]
    first = opened.index(recording)
    assert first > 40
    assert opened == [None] * first + [recording] * (800 - first)


@each_type
def test_chunks_are_placed_in_order_with_at_most_a_packet_between(mime_type):
    recording, chunks, whole = recorded(mime_type)
    spans = [span for _, chunk in chunks if (span := recording.place(chunk))]
    assert spans[0].start_ms == 0
    assert all(0 <= b.start_ms - a.end_ms <= 61 for a, b in pairwise(spans))
    assert 0 <= whole.end_ms - spans[-1].end_ms <= 61


@each_type
@pytest.mark.parametrize(
    "chunk", [b"", b"\xa3", bytes(5000), random.Random(0).randbytes(5000)], ids=len
)
def test_a_chunk_with_no_packets_has_no_place(mime_type, chunk):
    assert recorded(mime_type)[0].place(chunk) is None


@each_type
def test_the_samples_are_the_same_wherever_the_bytes_are_cut(mime_type):
    recording, chunks, whole = recorded(mime_type)
    data = b"".join(chunk for _, chunk in chunks)
    for seed in range(6):
        rng = random.Random(seed)
        recut = list(enumerate(cut(data, sorted(rng.choices(range(len(data)), k=3**seed)))))
        start_ms = rng.randrange(8000)
        heard = window(recording, recut, start_ms, start_ms + 1500)
        assert heard.holes == []
        expected = part(whole.samples, start_ms, start_ms + 1500)
        np.testing.assert_allclose(heard.samples, expected, atol=2e-3)


def test_a_window_is_the_same_at_a_rate_that_shares_few_samples_with_ours():
    data = encode(
        sweep(6), "mp4", "aac", rate=44_100, movflags="empty_moov", frag_duration="500000"
    )
    recording, chunks = (
        Recording.open("audio/mp4", data),
        list(enumerate(cut(data, [9000, 20_000]))),
    )
    whole = recording.decode(chunks, 0, None)
    heard = window(recording, chunks, 4321, 5000)
    np.testing.assert_allclose(heard.samples, part(whole.samples, 4321, 5000), atol=1e-5)


@pytest.mark.parametrize(
    ("container", "codec"),
    [("matroska", "pcm_f32le"), ("matroska", "aac"), ("webm", "vorbis"), ("ogg", "vorbis")],
)
def test_other_codecs_of_recorders_decode(container, codec):
    data = encode([sweep(4)] * 2, container, codec, codec_options={"strict": "experimental"})
    heard = decoded(cut(data, [len(data) // 2]))
    assert heard.holes == []
    assert sweep_time_ms(heard.samples, 3500) == pytest.approx(3500, abs=40)


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [("webm", "libvpx", {"live": "1"}), ("mp4", "mpeg4", {"movflags": "empty_moov"})],
)
def test_a_video_recording_gives_its_sound(container, codec, options):
    file = io.BytesIO()
    with av.open(file, "w", container, container_options=options) as output:
        video = output.add_stream(codec, 5, width=32, height=32)
        audio = output.add_stream("libopus", 48_000, layout="mono")
        for n, samples in enumerate(sweep(3).reshape(15, 1, -1)):
            picture = av.VideoFrame.from_ndarray(np.full((32, 32, 3), n * 9, np.uint8))
            sound = av.AudioFrame.from_ndarray(samples, "flt", "mono")
            sound.sample_rate = RATE
            output.mux(video.encode(picture) + audio.encode(sound))
        output.mux(video.encode(None) + audio.encode(None))
    heard = decoded([file.getvalue()])
    assert heard.holes == []
    assert sweep_time_ms(heard.samples, 2500) == pytest.approx(2500, abs=30)


@each_type
def test_a_window_past_the_audio_has_its_length_and_a_hole(mime_type):
    recording, chunks, whole = recorded(mime_type)
    heard = window(recording, chunks, 9000, 12_000)
    assert (len(heard.samples), heard.end_ms) == (3 * RATE, 12_000)
    assert heard.holes == [(whole.end_ms, 12_000)]


@each_type
def test_losing_the_header_costs_only_the_first_chunks_seconds(mime_type):
    _, chunks, whole = recorded(mime_type)
    stand_in = Recording.without_header(mime_type, [chunk for _, chunk in chunks[2:5]])
    heard = stand_in.decode(chunks[2:], 0, None)
    [(start_ms, end_ms)] = heard.holes
    assert start_ms == 0
    assert end_ms <= 2050
    assert sweep_time_ms(heard.samples, 6000) == pytest.approx(6000, abs=30)
    assert heard.end_ms == pytest.approx(whole.end_ms, abs=7)


def test_no_header_stands_in_for_garbage():
    assert Recording.without_header(WEBM, [random.Random(0).randbytes(20_000)]) is None
    assert Recording.without_header(WEBM, []) is None


def test_a_frozen_tab_leaves_a_hole_and_later_times_hold():
    heard = decoded(record_webm(sweep(6), 1, stamp=lambda ms: ms + 6000 * (ms >= 3000)))
    assert heard.holes == [pytest.approx((2994, 8993), abs=1)]
    assert not part(heard.samples, 3000, 8990).any()
    assert sweep_time_ms(heard.samples, 11_000) == pytest.approx(5000, abs=10)


def test_jitter_changes_no_sample():
    def jitter(ms):
        return ms and ms + random.Random(ms).randint(-6, 6)

    steady, jittery = (decoded(record_webm(sweep(5), 1, stamp=s)) for s in (int, jitter))
    assert jittery.holes == []
    np.testing.assert_array_equal(part(jittery.samples, 0, 5000), part(steady.samples, 0, 5000))


@pytest.mark.parametrize("pace", [0.98, 1.02])
def test_drift_is_taken_up_without_a_hole_or_a_click(pace):
    heard = decoded(record_webm(sweep(10), 1, stamp=lambda ms: round(ms * pace)))
    assert heard.holes == []
    assert heard.end_ms == pytest.approx(10_013 * pace, abs=30)
    assert np.abs(np.diff(part(heard.samples, 100, 9500), 2)).max() < 0.03

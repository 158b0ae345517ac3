import io
import random
import socket
import struct
from functools import cache

import av
import numpy as np
import pytest

from lastword.audio import RATE, UPLOAD_MIME_TYPE, BadAudio, Recording, Upload, check_upload
from tests.audio.signals import HOUR_MS, likeness, part, sweep, sweep_time_ms, uploaded
from tests.recorder import encode, record_webm, save

FORMATS = {
    "wav": lambda x: encode(x, "wav", "pcm_s16le", rate=44_100),
    "aiff": lambda x: encode(x, "aiff", "pcm_s16be", rate=8000),
    "flac": lambda x: encode(x, "flac", "flac", rate=22_050),
    "mp3": lambda x: encode(x, "mp3", "libmp3lame", rate=16_000),
    "vbr mp3 with no xing header": lambda x: encode(
        x,
        "mp3",
        "libmp3lame",
        rate=16_000,
        codec_options={"abr": "1", "b": "24000"},
        write_xing="0",
    ),
    "aac": lambda x: encode(x, "adts", "aac", rate=16_000),
    "ogg": lambda x: encode(x, "ogg", "libopus"),
    "webm": lambda x: encode(x, "webm", "libopus", cluster_time_limit="500"),
    "recorder's webm": lambda x: b"".join(record_webm(x, 1)),
    "ts starting at 1000 s": lambda x: encode(x, "mpegts", "mp2", output_ts_offset="1000"),
    "fragmented mp4": lambda x: encode(
        x, "mp4", "aac", rate=16_000, movflags="empty_moov", frag_duration="1000000"
    ),
    "mp4 with its index last": lambda x: encode(x, "mp4", "aac", rate=16_000),
}


@cache
def file_of(name):
    return FORMATS[name](sweep(8))


def wav(samples, rate=RATE):
    return encode(samples, "wav", "pcm_f32le", rate=rate)


def video(sounds=(), *, container="matroska", codec="mpeg4", sound_starts_s=0):
    """Three seconds of picture, and a track for each (samples, language)."""
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        picture = output.add_stream(codec, 1, width=32, height=32)
        picture.cctx.pix_fmt = "rgb24" if codec == "png" else "yuv420p"
        tracks = [output.add_stream("flac", RATE, layout="mono") for _ in sounds]
        for track, (_, language) in zip(tracks, sounds, strict=True):
            track.metadata["language"] = language
        for _ in range(3):
            output.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
        for track, (samples, _) in zip(tracks, sounds, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[np.newaxis], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, sound_starts_s * RATE
            output.mux(track.encode(frame) + track.encode(None))
    return file.getvalue()


@pytest.mark.parametrize("name", FORMATS)
def test_a_whole_file_gives_all_its_audio_and_raises_no_alarm(name):
    assert check_upload(io.BytesIO(file_of(name)), 8200) in (None, pytest.approx(8000, abs=100))
    upload, heard = uploaded(file_of(name), 8200)
    assert (upload.truncated, upload.too_long, heard.holes) == (False, False, [])
    assert heard.end_ms == pytest.approx(8000, abs=120)
    assert sweep_time_ms(heard.samples, 7500) == pytest.approx(7500, abs=80)


@pytest.mark.parametrize("name", [name for name in FORMATS if "index" not in name])
def test_a_truncated_file_gives_what_it_holds_and_says_so(name):
    upload, heard = uploaded(file_of(name)[: len(file_of(name)) * 7 // 10 + 1])
    assert upload.truncated
    assert 4500 < heard.end_ms < 6500
    assert sweep_time_ms(heard.samples, 4000) == pytest.approx(4000, abs=80)


@pytest.mark.parametrize(
    "name", [name for name in FORMATS if name not in ("wav", "aiff", "fragmented mp4")]
)
def test_damage_in_the_middle_is_a_hole_and_later_times_hold(name):
    data = bytearray(file_of(name))
    data[len(data) * 4 // 10 : len(data) // 2] = bytes(len(data) // 2 - len(data) * 4 // 10)
    upload, heard = uploaded(data)
    assert not upload.truncated
    assert heard.holes == [pytest.approx((3200, 4000), abs=1300)]
    # With no timestamps and a varying bit rate, the 800 ms that were lost can only be estimated.
    estimated = name in ("aac", "vbr mp3 with no xing header")
    assert sweep_time_ms(heard.samples, 7000) == pytest.approx(7000, abs=200 if estimated else 80)


@pytest.mark.parametrize("name", FORMATS)
def test_damaged_bytes_are_read_or_refused_but_never_crash(name):
    whole, read = FORMATS[name](sweep(1)), 0
    for seed in range(12):
        rng, data = random.Random(seed), bytearray(whole)
        for at in (*rng.choices(range(200), k=2), *rng.choices(range(len(data)), k=5)):
            data[at] = rng.randrange(256)
        try:
            read += bool(list(Upload(io.BytesIO(data), 10_000)))
        except BadAudio:
            continue
    assert read


def test_chunks_are_placeable_lossless_and_the_same_each_time():
    samples = np.tile(sweep(9), 5)
    upload = Upload(io.BytesIO(wav(samples)), HOUR_MS)
    chunks = list(upload)
    assert list(upload) == chunks
    recording = Recording.open(UPLOAD_MIME_TYPE, chunks[0])
    assert [*map(recording.place, chunks)] == [(0, 20_000), (20_000, 40_000), (40_000, 45_000)]
    heard = Recording.without_header(UPLOAD_MIME_TYPE, chunks[1:]).decode(
        enumerate(chunks), 0, None
    )
    np.testing.assert_allclose(heard.samples, samples, atol=1e-6)
    with av.open(io.BytesIO(b"".join(chunks))) as container:
        assert sum(frame.samples for frame in container.decode(audio=0)) == len(samples)


@pytest.mark.parametrize("count", [1, 17, 1601, 320_001])
def test_the_last_sample_is_kept(count):
    _, heard = uploaded(wav(np.full(count, 0.5)))
    assert heard.samples[count - 1] == pytest.approx(0.5)


@pytest.mark.parametrize("gain", [1e-5, 30, 32_768])
def test_a_very_quiet_or_very_loud_file_keeps_its_wave(gain):
    assert likeness(uploaded(wav(sweep(1) * gain))[1].samples, sweep(1)) > 0.999


def test_samples_that_are_not_numbers_become_silence():
    samples = sweep(1)
    samples[[100, 5000]] = np.nan, np.inf
    assert likeness(uploaded(wav(samples))[1].samples, sweep(1)) > 0.999


@pytest.mark.parametrize(
    "gains", [(1, -1), (0, 1), (0.9, -1), (0, 0, 1, 0, 0, 0), (0, 0, 0, 1, 0, 0), (0,) * 15 + (1,)]
)
def test_speech_survives_on_any_channel_and_in_opposite_phase(gains):
    _, heard = uploaded(wav(np.outer(gains, sweep(2))))
    assert abs(likeness(heard.samples, sweep(2))) > 0.999
    assert heard.samples.std() > 0.9 * sweep(2).std() * np.abs(gains).mean()


@pytest.mark.parametrize("codec", ["pcm_u8", "pcm_s24le", "pcm_f64le", "pcm_mulaw"])
def test_every_sample_format_keeps_its_level(codec):
    _, heard = uploaded(encode(sweep(1), "wav", codec, rate=RATE))
    np.testing.assert_allclose(heard.samples, sweep(1), atol=0.02)


@pytest.mark.parametrize(
    ("container", "codec", "second_rate"),
    [
        ("adts", "aac", 22_050),
        ("ogg", "libopus", 48_000),
        ("ogg", "flac", 8000),
        ("mpegts", "mp2", 32_000),
    ],
)
def test_joined_files_are_heard_one_after_the_other(container, codec, second_rate):
    first, second = np.split(sweep(6), 2)
    data = encode(first, container, codec) + encode(
        [second] * 2, container, codec, rate=second_rate
    )
    upload, heard = uploaded(data)
    assert (upload.truncated, heard.holes) == (False, [])
    for at_ms in (2500, 5500):
        assert sweep_time_ms(heard.samples, at_ms) == pytest.approx(at_ms, abs=120)


def test_every_microphones_track_is_heard_but_not_a_dub():
    early, late = sweep(2), sweep(2)
    early[RATE:], late[:RATE] = 0, 0
    _, heard = uploaded(video([(early, "eng"), (sweep(2)[::-1].copy(), "kor"), (late, "eng")]))
    np.testing.assert_allclose(heard.samples, sweep(2), atol=1e-4)


def test_sound_that_starts_after_the_picture_keeps_its_time():
    upload, heard = uploaded(video([(sweep(0.5), "eng")], sound_starts_s=1))
    assert (upload.truncated, heard.holes) == (False, [])
    assert likeness(part(heard.samples, 1000, 1500), sweep(0.5)) > 0.999


def test_a_streamed_wav_is_not_truncated():
    data = bytearray(file_of("wav"))
    for at in (4, data.index(b"data") + 4):
        data[at : at + 4] = b"\xff" * 4
    upload, heard = uploaded(data)
    assert (upload.truncated, heard.end_ms) == (False, 8000)


def test_tags_and_large_cover_art_are_passed_over_in_silence(capfd):
    art = b"\0image/png\0\3\0" + random.Random(0).randbytes(2_000_000)
    frames = b"APIC" + struct.pack(">IH", len(art), 0) + art
    tag = b"ID3\3\0\0" + bytes(len(frames) >> shift & 0x7F for shift in (21, 14, 7, 0)) + frames
    trailer = b"TAG" + "회의".encode("euc-kr").ljust(125, b"\0")
    upload, heard = uploaded(tag + file_of("vbr mp3 with no xing header") + trailer)
    assert (upload.truncated, heard.holes) == (False, [])
    assert uploaded(file_of("wav").replace(b"Lavf", b"\xc8\xb8\xc0\xc7"))[1].end_ms == 8000
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("extension", ["wav", "mp3", "m4a", "ogg", "webm", "flac"])
def test_a_files_name_is_not_believed(tmp_path, extension):
    path = save(sweep(1), tmp_path / f"meeting.{extension}").rename(tmp_path / "meeting.txt")
    with path.open("rb") as file:
        assert check_upload(file, HOUR_MS) == pytest.approx(1000, abs=30)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "is empty"),
        (lambda: b"Minutes of the meeting\n" * 100, "not audio or video"),
        (lambda: b"1\n00:00:01,000 --> 00:00:02,000\nHello\n", "not audio or video"),
        (lambda: random.Random(0).randbytes(50_000), "not audio or video"),
        (lambda: video(container="image2pipe", codec="png"), "not audio or video"),
        (video, "no sound"),
        (lambda: wav(np.zeros(0)), "no audio"),
        (lambda: file_of("mp4 with its index last")[:9000], "lost its index"),
        (lambda: wav(np.zeros(61 * RATE), 1000), "lasts 0:01:01, and the limit is 0:01:00"),
    ],
)
def test_an_unusable_file_gets_one_line_that_names_the_cause(make, cause, capfd):
    with pytest.raises(BadAudio, match=cause) as refusal:
        check_upload(io.BytesIO(make()), 60_000)
    assert "\n" not in str(refusal.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("jump_ms", [0, 2**31])
def test_a_file_of_undeclared_length_stops_at_the_limit(jump_ms):
    data = b"".join(record_webm(sweep(8), 1, stamp=lambda ms: ms + jump_ms * (ms >= 3000)))
    upload, heard = uploaded(data, 5000)
    assert (upload.too_long, upload.truncated) == (True, False)
    assert heard.end_ms == pytest.approx(3000 if jump_ms else 5000, abs=10)


@pytest.mark.parametrize("error_ms", [-2560, 2**24])
def test_a_wild_timestamp_that_comes_back_moves_nothing(error_ms):
    chunks = record_webm(sweep(6), 1, stamp=lambda ms: ms + error_ms * (3000 <= ms < 4000))
    upload, heard = uploaded(b"".join(chunks))
    assert (upload.too_long, heard.holes) == (False, [])
    assert sweep_time_ms(heard.samples, 5500) == pytest.approx(5500, abs=20)


@pytest.mark.parametrize("fails_after", [0, 300_000])
def test_a_failing_store_is_not_taken_for_a_damaged_file(fails_after):
    class Failing(io.BytesIO):
        def read(self, size=-1):
            if fails_after < self.tell() < fails_after + 100_000:
                raise ConnectionError
            return super().read(size)

    with pytest.raises(ConnectionError):
        list(Upload(Failing(file_of("wav")), HOUR_MS))


PLAYLISTS = {
    "hls": "#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n{target}\n#EXT-X-ENDLIST\n",
    "concat": "ffconcat version 1.0\nfile '{target}'\n",
    "dash": '<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011">'
    '<Period><AdaptationSet mimeType="audio/mp4"><Representation id="0">'
    "<BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>",
}


@pytest.mark.parametrize("kind", PLAYLISTS)
def test_a_playlist_opens_no_other_file_or_url(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    private = save(sweep(1), tmp_path / "private.mp3")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/private.mp3"
        for target in (private.name, private, private.as_uri(), url):
            playlist = io.BytesIO(PLAYLISTS[kind].format(target=target).encode())
            with pytest.raises(BadAudio, match="is a playlist"):
                check_upload(playlist, HOUR_MS)
            with pytest.raises(BadAudio, match="is a playlist"):
                list(Upload(playlist, HOUR_MS))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_ffmpeg_left_to_itself_would_follow_such_a_playlist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(sweep(1), tmp_path / "private.mp3")
    playlist = io.BytesIO(PLAYLISTS["concat"].format(target="private.mp3").encode())
    with av.open(playlist) as container:
        assert any(frame.samples for frame in container.decode(audio=0))

"""Synthetic speech, so that tests make their own recordings: mono float32 at 16 kHz."""

import functools
import hashlib

import av
import numpy as np
import platformdirs
from filelock import FileLock

import lastword.processors.speech  # noqa: F401  Turns off the hub's and ONNX Runtime's telemetry.

RATE = 16_000
VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "en/en_US/john/medium/en_US-john-medium.onnx",
    "en/en_GB/cori/high/en_GB-cori-high.onnx",
)

CACHE = platformdirs.user_cache_path("lastword-tests") / "voices"


def say(text, voice=0):
    """`text` in one of three English voices, always the same, with no silence at either end."""
    path = CACHE / f"{hashlib.sha256(f'{VOICES[voice]} {text}'.encode()).hexdigest()}.npy"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"):
        if not path.exists():
            np.save(CACHE / "unfinished.npy", _trimmed(_synthesised(text, voice)))
            (CACHE / "unfinished.npy").rename(path)
    return np.load(path)


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


@functools.cache
def _piper(voice):
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    model, config = (
        hf_hub_download("rhasspy/piper-voices", VOICES[voice] + suffix) for suffix in ("", ".json")
    )
    return PiperVoice.load(model, config)


def _synthesised(text, voice):
    from piper import SynthesisConfig

    piper = _piper(voice)
    without_chance = SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.5)
    sentences = [part.audio_float_array for part in piper.synthesize(text, without_chance)]
    frame = av.AudioFrame.from_ndarray(np.concatenate(sentences)[None], "flt", "mono")
    frame.sample_rate = piper.config.sample_rate
    resampler = av.AudioResampler("flt", "mono", RATE)
    frames = resampler.resample(frame) + resampler.resample(None)
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def _trimmed(samples):
    audible = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 100)
    return samples[audible[0] : audible[-1] + 1]

"""Where the model runs."""

import ctypes
import functools
import importlib.util
import os
from pathlib import Path
from typing import Literal

from lastword.schemas.settings import Settings


def device(settings: Settings) -> Literal["cpu", "cuda"]:
    if settings.whisper_device == "cpu":
        return "cpu"
    return "cuda" if cuda_is_usable() or settings.whisper_device == "cuda" else "cpu"


def threads(settings: Settings) -> int:
    if settings.whisper_threads:
        return settings.whisper_threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def cuda_is_usable() -> bool:
    import ctranslate2

    if not ctranslate2.get_cuda_device_count():
        return False
    # CTranslate2 opens cuBLAS by name at its first product. The copy that torch's wheels install
    # is not on the loader's path, but a library that is already loaded answers to its name.
    wheels = importlib.util.find_spec("nvidia")
    folders = wheels.submodule_search_locations or [] if wheels else []
    try:
        for name in ("libcublasLt.so.12", "libcublas.so.12"):
            copies = (path for folder in folders for path in Path(folder).glob(f"*/lib/{name}"))
            ctypes.CDLL(str(next(copies, name)))
        return "float16" in ctranslate2.get_supported_compute_types("cuda")
    except (OSError, RuntimeError):
        return False

"""Converts a Whisper model from Transformers format: `python -m ...convert SOURCE TARGET`."""

import sys

from ctranslate2.converters import TransformersConverter
from transformers import AutoTokenizer


def convert(source: str, target: str) -> None:
    # Whisper was trained in float16, so that loses nothing, and it loads as int8 on a CPU too.
    converter = TransformersConverter(source, load_as_float16=True)
    converter.convert(target, quantization="float16", force=True)
    AutoTokenizer.from_pretrained(source).save_pretrained(target)


if __name__ == "__main__":
    try:
        convert(*sys.argv[1:])
    except Exception as error:
        sys.exit(" ".join(str(error).split()))

"""Reads a model in CTranslate2 format, which that library can run but will not show."""

import struct
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

VERSION = 6
TYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16)


class Weights:
    """Each array is read when it is asked for, so the model is never in memory whole."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._places: dict[str, tuple[int, Any, list[int]]] = {}
        with path.open("rb") as file:

            def number(kind: str) -> int:
                return int(struct.unpack(kind, file.read(struct.calcsize(kind)))[0])

            def text() -> str:
                return file.read(number("H"))[:-1].decode()

            if (number("I"), text()) != (VERSION, "WhisperSpec"):
                raise ValueError(f"{path.name} is not Whisper in version {VERSION} of the format")
            number("I")  # The revision.
            for _ in range(number("I")):
                name, shape = text(), [number("I") for _ in range(number("B"))]
                kind, size = TYPES[number("B")], number("I")
                self._places[name] = (file.seek(size, 1) - size, kind, shape)
            for _ in range(number("I")):
                alias, name = text(), text()
                self._places[alias] = self._places[name]

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        offset, kind, shape = self._places[name]
        array = np.fromfile(self._path, kind, int(np.prod(shape)), offset=offset)
        values: NDArray[np.float32] = array.reshape(shape).astype(np.float32)
        if f"{name}_scale" in self._places:  # Quantised, by row or as a whole.
            values = (values.T / self[f"{name}_scale"]).T
        return values

    def layers(self, part: str) -> list[str]:
        names = (f"{part}/layer_{number}" for number in range(len(self._places)))
        return [name for name in names if f"{name}/ffn/linear_0/weight" in self._places]

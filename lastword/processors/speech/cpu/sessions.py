"""Builds a model's graphs once, keeps them in the cache, and opens them."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import NamedTuple

import onnx
import onnxruntime
from filelock import FileLock

from lastword.processors.speech.cpu import layers, memory, products
from lastword.processors.speech.cpu.weights import Weights
from lastword.processors.speech.graph import Graph


class Sessions(NamedTuple):
    encoder: onnxruntime.InferenceSession
    decoder: onnxruntime.InferenceSession


def open_sessions(model: Path, cache: Path, threads: int) -> Sessions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin, on cores that other windows and processes need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # It plans for each shape, and no two inputs have the same.
    folder = _built(model, cache)
    paths = (folder / f"{name}.onnx" for name in Sessions._fields)
    return Sessions(*(onnxruntime.InferenceSession(path, options) for path in paths))


def _built(model: Path, cache: Path) -> Path:
    file = (model / "model.bin").resolve()
    code = [Path(str(module.__file__)).read_text() for module in (layers, memory, products)]
    identity = repr([file, file.stat().st_mtime_ns, products.pairs_overflow(), code])
    folder = cache / f"{model.name}-int8-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
    if not folder.exists():
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _build(model, Path(f"{folder}.unfinished")).rename(folder)
    return folder


def _build(model: Path, into: Path) -> Path:
    weights = Weights(model / "model.bin")
    aligning = json.loads((model / "config.json").read_text())["alignment_heads"]
    shutil.rmtree(into, ignore_errors=True)
    into.mkdir()
    _save(layers.encoder(weights), into / "encoder.onnx")
    _save(layers.decoder(weights, aligning), into / "decoder.onnx")
    return into


def _save(graph: Graph, path: Path) -> None:
    onnx.save(graph.model, path, save_as_external_data=True, location=f"{path.stem}.data")

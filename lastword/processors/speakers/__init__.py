"""Finds who spoke when, and gives each line of the transcript its speaker."""

import os

import lastword.processors.speech  # noqa: F401  Turns off the hub's and ONNX Runtime's telemetry.

# pyannote.audio reports each model it loads and each recording's length to its makers by default.
os.environ["PYANNOTE_METRICS_ENABLED"] = "0"

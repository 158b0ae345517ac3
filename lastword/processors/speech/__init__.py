"""Turns one window's audio into timed lines of text."""

import os

# Both libraries report usage to their makers by default, and read these as they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

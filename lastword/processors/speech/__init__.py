"""Turns one window's audio into timed lines of text."""

import os

# Both libraries report usage to their makers by default, and read these as they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Also read on import. Without it CTranslate2 hands its large buffers back to the system after every
# layer, and a third of the encoder's time goes on page faults.
os.environ.setdefault("CT2_CPU_ALLOCATOR_CACHE_MB", "150")

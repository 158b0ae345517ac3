"""Whisper on a CPU: int8 graphs for ONNX Runtime, built once from the model's weights."""

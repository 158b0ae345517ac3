"""Minutes written by a model behind an OpenAI-compatible chat server."""

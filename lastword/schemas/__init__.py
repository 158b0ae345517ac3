"""What the parts of Lastword agree on: messages, topics and settings."""

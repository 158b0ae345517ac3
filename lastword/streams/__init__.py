"""The stream processor, which decides what work happens when."""

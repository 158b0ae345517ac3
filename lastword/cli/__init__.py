"""The lastword command."""

"""`lastword replay`: read the log again, and mend what differs from it."""

from lastword.cli.replay.commands import replay

__all__ = ["replay"]

"""The local stack's one error."""

from lastword.cli.errors import Problem


class StackError(Problem):
    """The local stack cannot start. The message is one line: the cause, then the fix."""

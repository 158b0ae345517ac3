"""The error that the command line reports as one line, with no traceback."""


class Problem(Exception):
    """Something the user can put right. The message is one line: the cause, then the fix."""

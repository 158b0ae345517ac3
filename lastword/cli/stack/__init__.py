"""The local stack: a real Kafka, a real PostgreSQL and Lastword's roles, as child processes."""

from lastword.cli.stack.errors import StackError
from lastword.cli.stack.folder import Address, running_stack
from lastword.cli.stack.stack import ALL_ROLES, Stack

__all__ = ["ALL_ROLES", "Address", "Stack", "StackError", "running_stack"]

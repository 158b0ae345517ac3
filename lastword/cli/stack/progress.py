"""What the local stack tells the user while they wait. It all goes to stderr."""

from rich.console import Console


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit, but the stack's work matters more than its commentary."""
        self.quiet = True


console = _Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)

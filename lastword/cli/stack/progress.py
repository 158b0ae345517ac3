"""What the local stack tells the user while they wait. It all goes to stderr."""

from rich.console import Console

console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)

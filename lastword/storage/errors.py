from lastword.schemas.vocabulary import Service


class Unavailable(Exception):
    """A service cannot be used for now. Callers wait and try again; it is never a job's fault."""

    def __init__(self, service: Service, message: str) -> None:
        super().__init__(message)
        self.service = service


class NotFound(Exception):
    """No such meeting or run. An erased meeting is not found."""


class Conflict(Exception):
    """The meeting's state does not allow this."""


class TooLate(Exception):
    """The meeting no longer takes audio, or no longer takes transcripts."""

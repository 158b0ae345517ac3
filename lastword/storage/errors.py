from lastword.schemas.vocabulary import Service


class Unavailable(Exception):
    """A service cannot be used for now. Callers wait and try again; it is never a job's fault."""

    def __init__(self, service: Service, message: str) -> None:
        super().__init__(message)
        self.service = service


class Erased(Exception):
    """The meeting is gone, so nothing more may be stored for it."""

"""The kinds of failure that reach a user or decide what happens to a message."""

from hirsel.shared.base.remedies import Remark, Remedy


class HirselError(Exception):
    """An error whose message is enough for a user, so it is printed without a traceback. Exit status 1."""

    def __init__(self, message: object = "", remedy: Remedy | None = None) -> None:
        super().__init__(message)
        self.remedy = remedy

    def __str__(self) -> str:
        return str(self.remark)

    @property
    def remark(self) -> Remark:
        return Remark(super().__str__(), self.remedy)


class InputError(HirselError):
    """A mistake in what the user gave. Exit status 2."""


class TransientError(HirselError):
    """A temporary fault, such as a service that is down. The work is retried for as long as the fault lasts."""


class NotFound(InputError):
    """What the user named does not exist."""


class Conflict(InputError):
    """The user's request conflicts with the current state."""


def cause_of(error: Exception) -> str:
    """An error's message without its remedy, for storing, or for use inside another message."""
    return error.remark.text if isinstance(error, HirselError) else str(error)

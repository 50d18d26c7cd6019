"""The kinds of failure that reach a user or decide what happens to a message."""


class HirselError(Exception):
    """Its text says all that a user needs, so it is printed without a traceback. Exit status 1."""


class InputError(HirselError):
    """A mistake in what the user gave. Exit status 2."""


class TransientError(HirselError):
    """A fault that may pass, such as a service that is down. Work waits, however long it lasts."""


class NotFound(InputError):
    """What the user named does not exist."""


class Conflict(InputError):
    """What the user asked for does not suit the state that things are in."""

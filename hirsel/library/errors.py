"""What the client raises when the server refuses a request."""

from hirsel.shared.base.errors import HirselError


class ServerError(HirselError):
    """A refused request. `status` is the HTTP status, if any, and `field` names the part that was wrong."""

    def __init__(self, detail: str, status: int | None = None, field: str | None = None) -> None:
        super().__init__(detail)
        self.status, self.field = status, field

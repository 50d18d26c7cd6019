"""What the client raises when the server says no."""

from hirsel.shared.base.errors import HirselError


class ServerError(HirselError):
    """`status` is HTTP's, where there is one, and `field` names the part of the request that was wrong."""

    def __init__(self, detail: str, status: int | None = None, field: str | None = None) -> None:
        super().__init__(detail)
        self.status, self.field = status, field

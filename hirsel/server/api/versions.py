"""Keeps one person's save from replacing another's, by HTTP's `ETag`, `If-Match` and `If-None-Match`."""

from hashlib import sha256
from typing import Annotated

import msgspec
from fastapi import Depends, Header, HTTPException, Request


class VersionCheck:
    """`stored` is whatever a save would replace, with its secrets encrypted, or None if there is nothing."""

    def __init__(
        self,
        request: Request,
        if_match: Annotated[str | None, Header(description="The ETag that was read.")] = None,
        if_none_match: Annotated[str | None, Header(description="`*` refuses a name in use.")] = None,
    ) -> None:
        self._request, self._seen, self._must_be_new = request, if_match, if_none_match == "*"

    def require(self, stored: object | None) -> None:
        """Call it in the transaction that saves."""
        if self._must_be_new and stored is not None:
            raise HTTPException(412, "That name is in use. Choose another, or change the one that has it.")
        if self._seen is None:
            return
        if stored is None:
            raise HTTPException(412, "This has been deleted since you read it. Nothing was saved.")
        # A proxy that compresses answers adds to their tags.
        if self._seen != "*" and _version_of(stored) not in self._seen:
            raise HTTPException(412, "This has been changed since you read it. Nothing was saved.")


def tell_version(request: Request, stored: object) -> None:
    """Gives the answer an ETag."""
    request.state.etag = f'"{_version_of(stored)}"'


def _version_of(stored: object) -> str:
    return sha256(msgspec.json.encode(stored, order="deterministic")).hexdigest()[:32]


Expected = Annotated[VersionCheck, Depends()]

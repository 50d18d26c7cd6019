"""Sessions. Each is a random secret, sent like a token, of which the database keeps only the digest."""

import secrets
from datetime import UTC, datetime

from msgspec import Struct

from hirsel.server.api_tokens import OWNER
from hirsel.server.hashed_keys import digest_of
from hirsel.server.roles import Caller
from hirsel.shared.runtime.db.database import Tx

PREFIX = "session-"
STAY_SECONDS = 30 * 86_400.0  # for "Stay signed in"
MOST_EACH = 50

_OWNER_ID = 0


class NewSession(Struct):
    token: str
    expires: datetime
    browser_key: str | None = None  # see attempts.py


def begin(tx: Tx, person_id: int, seconds: float) -> NewSession:
    tx.run("UPDATE people SET signed_in_at = :now WHERE id = :id", now=tx.now, id=person_id)
    return _begin(tx, person_id, seconds, "")


def begin_as_owner(tx: Tx, owner_token: str) -> NewSession:
    """The owner's token is part of the digest, so changing the token ends the session."""
    return _begin(tx, _OWNER_ID, STAY_SECONDS, owner_token)


def caller_with(tx: Tx, secret: str, owner_token: str) -> Caller | None:
    return with_digest(tx, digest_of(secret)) or with_digest(tx, digest_of(secret + owner_token))


def with_digest(tx: Tx, digest: str) -> Caller | None:
    row = tx.one(
        """SELECT s.person_id, p.name, p.role FROM console_sessions s LEFT JOIN people p ON p.id = s.person_id
           WHERE s.digest = :digest AND s.expires_at > :now""",
        digest=digest,
        now=tx.now,
    )
    if row and row.person_id == _OWNER_ID:
        return Caller(OWNER, "operator", digest, has_session=True)
    return Caller(row.name, row.role, digest, row.person_id, has_session=True) if row and row.role else None


def end(tx: Tx, caller: Caller) -> None:
    tx.run("DELETE FROM console_sessions WHERE digest = :digest", digest=caller.digest)


def end_all(tx: Tx, person_id: int) -> None:
    tx.run("DELETE FROM console_sessions WHERE person_id = :id", id=person_id)


def seconds_left(tx: Tx, caller: Caller) -> float:
    expires = tx.value("SELECT expires_at FROM console_sessions WHERE digest = :digest", digest=caller.digest)
    return float(expires or tx.now) - tx.now


def _begin(tx: Tx, person_id: int, seconds: float, bound_to: str) -> NewSession:
    tx.run(
        f"""DELETE FROM console_sessions WHERE expires_at <= :now OR (person_id = :id AND digest NOT IN (
                SELECT digest FROM console_sessions WHERE person_id = :id
                ORDER BY added_at DESC LIMIT {MOST_EACH - 1}))""",
        now=tx.now,
        id=person_id,
    )
    secret, expires = PREFIX + secrets.token_hex(24), tx.now + seconds
    row = {"digest": digest_of(secret + bound_to), "person_id": person_id, "added_at": tx.now}
    tx.insert_new("console_sessions", [row | {"expires_at": expires}])
    return NewSession(secret, datetime.fromtimestamp(expires, UTC))

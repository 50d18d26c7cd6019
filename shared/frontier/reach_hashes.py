"""The hash of the settings that decide which sites a seed leads to. Stored hashes are compared with it.

It is `hash64` of the JSON of [covers, accepts, max_hops_off, URL rules, [resolve, allow_private]]. That is hashed in
pieces, so that the job's long lists are not read again for each seed.
"""

from functools import lru_cache
from hashlib import blake2b
from typing import Any

from msgspec.json import encode

from hirsel.shared.base.identity_cache import cached_by_identity
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.joined_rules import parts_of

_json = cached_by_identity(encode)


def reach_of(settings: SeedSettings) -> int:
    scope, policy = settings.scope, settings.policy
    shared, own = parts_of(scope.accepts)
    rules = policy.url_rules if policy.replaces_automatic_rule else ()
    middle = b"%s],%d," % (b"," + encode(own)[1:-1] if own else b"", scope.max_hops_off)
    network = _network(settings.resolve, settings.allow_private)
    return _finished(_begun(scope.covers, _json(shared)), middle, _json(rules), network)


@cached_by_identity
def _network(resolve: dict[str, str], allowed: tuple[str, ...]) -> bytes:
    return b",%s]" % encode((sorted(resolve.items()), sorted(allowed)))


@lru_cache(256)
def _begun(covers: str, accepts: bytes) -> Any:
    return blake2b(b"[%s,%s" % (encode(covers), accepts[:-1]), digest_size=8)


@lru_cache(256)
def _finished(begun: Any, *rest: bytes) -> int:
    (state := begun.copy()).update(b"".join(rest))
    return int.from_bytes(state.digest(), "big", signed=True)

"""Signing in through an OpenID Connect provider, by the authorization code flow with PKCE.

The browser's tab keeps one random secret, from which the state, the nonce and the PKCE verifier are derived. So no
cookie is needed, which an archived page could read or replace, and any server of a cluster can finish a sign-in.
"""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from authlib.oidc.core import CodeIDToken
from cachetools.func import ttl_cache
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from hirsel.server.accounts.people import Identity
from hirsel.server.sockets import is_loopback
from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.base.stored_text import storable
from hirsel.shared.runtime.settings import AccountsSettings

TIMEOUT = 10
LEEWAY = 120  # seconds by which the provider's clock may differ

_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_ALGORITHMS = [*(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)), "EdDSA"]
_NAME_CLAIMS = ("name", "preferred_username", "email", "sub")


class NotVouchedFor(InputError):
    """The provider's answer does not prove who the person is."""


def check_provider(settings: AccountsSettings) -> None:
    if bool(settings.oidc_issuer) != bool(settings.oidc_client_id):
        raise InputError("Set both HIRSEL_OIDC_ISSUER and HIRSEL_OIDC_CLIENT_ID, or neither.")
    if settings.oidc_issuer and not _is_private_channel(settings.oidc_issuer):
        raise InputError("HIRSEL_OIDC_ISSUER must begin with https://, unless it is on this machine.")


def authorization_url(settings: AccountsSettings, redirect_uri: str, secret: str) -> str:
    with _explained(settings), _client(settings, redirect_uri) as client:
        url, _ = client.create_authorization_url(
            _metadata(settings.oidc_issuer)["authorization_endpoint"],
            state=_derived(secret, "state"),
            nonce=_derived(secret, "nonce"),
            code_verifier=_derived(secret, "verifier"),
        )
    return str(url)


def identity_from(
    settings: AccountsSettings, redirect_uri: str, secret: str, state: str, code: str
) -> Identity:
    if not hmac.compare_digest(state.encode(), _derived(secret, "state").encode()):
        raise NotVouchedFor("That sign-in was not begun in this tab. Try again.")
    with _explained(settings), _client(settings, redirect_uri) as client:
        metadata = _metadata(settings.oidc_issuer)
        tokens = client.fetch_token(
            metadata["token_endpoint"], code=code, code_verifier=_derived(secret, "verifier")
        )
        keys = KeySet.import_key_set(_json_at(metadata["jwks_uri"]))  # not cached: providers rotate them
        claims = verified_claims(
            tokens, keys, metadata["issuer"], client.client_id, _derived(secret, "nonce")
        )
        # Some providers keep names out of the ID token.
        if "name" not in claims and _is_private_channel(place := metadata.get("userinfo_endpoint", "")):
            answer = client.get(place)
            is_json = answer.ok and answer.headers.get("content-type", "").startswith("application/json")
            if is_json and answer.json().get("sub") == claims["sub"]:
                claims = answer.json() | claims
    email = claims.get("email") if claims.get("email_verified") is not False else None
    name = next(claims[each] for each in _NAME_CLAIMS if claims.get(each))
    return Identity(claims["iss"], claims["sub"], str(name), storable(str(email)[:254]) if email else None)


def verified_claims(
    tokens: Any, keys: KeySet, issuer: str, client_id: str | None, nonce: str
) -> dict[str, Any]:
    """The claims of the ID token, if the issuer signed it for this client and this sign-in."""
    token = jwt.decode(tokens.get("id_token", ""), keys, algorithms=_ALGORITHMS)
    expected = {"nonce": nonce, "client_id": client_id, "access_token": tokens.get("access_token")}
    # Without `aud` here, authlib accepts a token for another client if its `azp` names ours.
    required: dict[str, Any] = {"iss": {"values": [issuer]}, "aud": {"values": [client_id]}}
    claims = CodeIDToken(token.claims, token.header, required, expected)
    claims.validate(leeway=LEEWAY)
    subject = claims["sub"]
    if not (isinstance(subject, str) and 0 < len(subject) <= 255 and subject.isprintable()):
        raise NotVouchedFor("The provider did not say who you are. Tell an operator.")
    return dict(claims)


def _client(settings: AccountsSettings, redirect_uri: str) -> OAuth2Session:
    methods = _metadata(settings.oidc_issuer).get("token_endpoint_auth_methods_supported")
    method = (
        "client_secret_basic" if not methods or "client_secret_basic" in methods else "client_secret_post"
    )
    return OAuth2Session(
        settings.oidc_client_id,
        settings.oidc_client_secret,
        token_endpoint_auth_method=method if settings.oidc_client_secret else "none",
        scope="openid profile email",
        redirect_uri=redirect_uri,
        code_challenge_method="S256",
        default_timeout=TIMEOUT,
    )


@ttl_cache(maxsize=4, ttl=300)
def _metadata(issuer: str) -> dict[str, Any]:
    found: dict[str, Any] = _json_at(f"{issuer.removesuffix('/')}/.well-known/openid-configuration")
    if str(found.get("issuer")).removesuffix("/") != issuer.removesuffix("/"):
        raise TransientError(
            "The provider goes by another address than the issuer that this server was given. Tell an operator."
        )
    if not all(_is_private_channel(str(found.get(each))) for each in _ENDPOINTS):
        raise TransientError("The provider does not offer sign-in over HTTPS. Tell an operator.")
    return found


def _json_at(url: str) -> Any:
    answer = requests.get(url, timeout=TIMEOUT)
    answer.raise_for_status()
    return answer.json()


def _is_private_channel(url: str) -> bool:
    parts = urlsplit(url)
    with suppress(InputError):  # the host is a name, and not an address
        return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))
    return False


def _derived(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()


@contextmanager
def _explained(settings: AccountsSettings) -> Iterator[None]:
    try:
        yield
    except requests.RequestException as error:
        raise TransientError(
            f"The sign-in service of {settings.oidc_name} cannot be reached. Try again later."
        ) from error
    except (AuthlibBaseError, JoseError) as error:
        raise NotVouchedFor(
            f"The sign-in through {settings.oidc_name} failed ({str(error)[:200].strip(' :')}). Try again."
        ) from error

"""ID tokens that no honest provider would send. tests/hirsel/console/test_provider.py has a real one."""

import time

import pytest
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import ECKey, KeySet, OctKey

from hirsel.server.accounts.provider import check_provider, verified_claims
from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.settings import AccountsSettings

ISSUER = "https://login.test"
KEY, OTHER_KEY, SHARED_KEY = ECKey.generate_key(), ECKey.generate_key(), OctKey.generate_key()


def read(key=KEY, algorithm="ES256", **changes):
    now = int(time.time())
    claims = {
        "iss": ISSUER,
        "sub": "7",
        "aud": "hirsel",
        "nonce": "n",
        "iat": now,
        "exp": now + 600,
    } | changes
    token = jwt.encode({"alg": algorithm}, {name: each for name, each in claims.items() if each}, key)
    known = KeySet([SHARED_KEY if key is SHARED_KEY else KEY])
    return verified_claims({"id_token": token}, known, ISSUER, "hirsel", "n")


def test_a_good_token_names_its_subject():
    assert read()["sub"] == "7"
    assert read(aud=["catalogue", "hirsel"], azp="hirsel")["sub"] == "7"


@pytest.mark.parametrize(
    "changes",
    [
        {"iss": "https://other.test"},
        {"aud": "another client"},
        {"aud": "another client", "azp": "hirsel"},
        {"nonce": "another sign-in"},
        {"nonce": None},
        {"exp": 1},
        {"sub": None},
        {"sub": "a\0b"},
        {"key": OTHER_KEY},
        {"key": SHARED_KEY, "algorithm": "HS256"},
    ],
    ids=lambda changes: " ".join(changes),
)
def test_a_token_that_proves_nothing_is_refused(changes):
    with pytest.raises((JoseError, InputError)):
        read(**changes)


def test_a_provider_elsewhere_needs_https():
    check_provider(AccountsSettings(oidc_issuer=ISSUER, oidc_client_id="hirsel"))
    with pytest.raises(InputError, match="https"):
        check_provider(AccountsSettings(oidc_issuer="http://login.test", oidc_client_id="hirsel"))

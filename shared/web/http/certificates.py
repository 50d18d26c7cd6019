"""Certificates that a job trusts, each stored as PEM text or as `sha256:` and its fingerprint."""

import base64
import hashlib
from collections.abc import Sequence

from msgspec import Struct

PREFIX = "sha256:"


class CertificateProblem(Struct, frozen=True):
    """Why a server's certificate could not be verified."""

    flaw: str  # such as self-signed-certificate
    fingerprint: str

    def in_words(self, host: str) -> str:
        return (
            f"the certificate of {host} could not be verified ({self.flaw}), so no password or cookie was sent there."
            f" If the site's owner confirms it, add {self.fingerprint} to the trusted certificates"
        )


def fingerprint(der: bytes) -> str:
    return PREFIX + hashlib.sha256(der).hexdigest()


def authorities_in(trusted: Sequence[str]) -> str:
    """The PEM certificates, which can act as certificate authorities, joined into one text."""
    return "".join(each for each in trusted if not each.startswith(PREFIX))


def fingerprints_in(trusted: Sequence[str]) -> set[str]:
    return {
        each if each.startswith(PREFIX) else fingerprint(base64.b64decode(each.split("-----")[2]))
        for each in trusted
    }

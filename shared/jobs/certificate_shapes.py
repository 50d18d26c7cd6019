"""Parses `trusted_certificates`: fingerprints, PEM text or file names."""

import re
from pathlib import Path
from typing import Any

from hirsel.shared.base.problems import Mistake, SourcePosition
from hirsel.shared.base.text import read_file
from hirsel.shared.jobs.reference_shapes import Reference
from hirsel.shared.jobs.shapes import Shape, list_of, text
from hirsel.shared.web.http.certificates import PREFIX

MOST_IN_ONE_TEXT = 200

_LABEL = re.compile(r"sha-?256( fingerprint)?[:=]", re.IGNORECASE)
_DIGITS = re.compile(r"[0-9a-f]{64}")


def certificates_in(content: bytes) -> tuple[str, ...]:
    """The certificates in PEM or DER data, each as PEM text. Any private key is left out."""
    from cryptography import x509  # slow to import
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        is_pem = b"-----BEGIN" in content
        found = (
            x509.load_pem_x509_certificates(content) if is_pem else [x509.load_der_x509_certificate(content)]
        )
    except (ValueError, x509.InvalidVersion):
        raise Mistake("holds no certificate that can be read", "Give one in PEM or DER form.") from None
    if len(found) > MOST_IN_ONE_TEXT:
        raise Mistake(
            f"holds more than {MOST_IN_ONE_TEXT} certificates", "Give only the site's, or its CA's."
        )
    return tuple(each.public_bytes(Encoding.PEM).decode() for each in found)


def certificates_from_file(path: Path) -> tuple[str, ...]:
    return certificates_in(read_file(path))


def as_fingerprint(written: str) -> str | None:
    """A normalized SHA-256 fingerprint, or None. Accepts the spaces and colons that browsers and OpenSSL add."""
    label = _LABEL.match(written := written.strip())
    digits = re.sub(r"[\s:]", "", written[label.end() if label else 0 :]).lower()
    if _DIGITS.fullmatch(digits):
        return PREFIX + digits
    if label:
        raise Mistake("is not a SHA-256 fingerprint", "Give all 64 hexadecimal digits.")
    return None


def _item(value: Any, at: SourcePosition) -> tuple[str | Reference, ...]:
    if isinstance(value, str) and "-----BEGIN" in value:
        if "PRIVATE KEY" in value:  # the job file is kept with the archive
            raise Mistake("holds a private key", "Give only the certificate.")
        return certificates_in(value.encode(errors="replace"))
    return (as_fingerprint(text(value)) or Reference("file", text(value), at),)


CERTIFICATES = list_of(Shape(_item, {"type": "string"}), "certificate").then(
    lambda items: tuple(each for item in items if item for each in item)
)

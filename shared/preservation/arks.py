"""Minting ARKs, here or from an outside service."""

import re
import secrets

from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.runtime.settings import PreservationSettings

ALPHABET = "0123456789bcdfghjkmnpqrstvwxz"
SHOULDER = "vdc"  # repositories' reports are read for lines that start so

_RANDOM_CHARACTERS = 14  # 68 bits, so that installations which share a NAAN need share no counter
_ARK = re.compile(r"ark:/?([0-9a-z]{5,16})/([\w=~*+@$-][\w=~*+@$.-]{0,200})", re.ASCII)
_TIMEOUT = 60


def check_character(text: str) -> str:
    """The NOID check character. It catches one wrong character, or two swapped, in a text of under 29."""
    total = sum(place * max(ALPHABET.find(character), 0) for place, character in enumerate(text, 1))
    return ALPHABET[total % len(ALPHABET)]


def name_in(ark: str) -> str:
    """The part after the NAAN, as a repository's report has it. It is safe as a file's name."""
    if not (found := _ARK.fullmatch(ark)):
        raise HirselError(f"{ark[:100]!r} is not an ARK.")
    return found[2]


def mint(settings: PreservationSettings, count: int) -> list[str]:
    if settings.ark_service:
        return _ask(settings.ark_service, count)
    names = (
        f"{settings.naan}/{SHOULDER}{''.join(secrets.choice(ALPHABET) for _ in range(_RANDOM_CHARACTERS))}"
        for _ in range(count)
    )
    return [f"ark:/{name}{check_character(name)}" for name in names]


def _ask(service: str, count: int) -> list[str]:
    import requests
    from lxml import etree

    url = f"{service.rstrip('/').removesuffix('/pii/vdc')}/pii/vdc"
    try:
        reply = requests.post(url, params={"arks": count}, timeout=_TIMEOUT, allow_redirects=False)
    except requests.RequestException as error:
        raise TransientError(f"The ARK service at {url} does not answer.") from error
    if reply.status_code >= 500 or reply.status_code in (408, 429):
        raise TransientError(f"The ARK service at {url} answers {reply.status_code}.")
    if reply.status_code not in (200, 201):
        raise HirselError(
            f"The ARK service at {url} answered {reply.status_code}.",
            Remedy(Action.CHECK_SETTING, "HIRSEL_ARK_SERVICE"),
        )
    try:
        root = etree.fromstring(reply.content, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise HirselError(f"The ARK service at {url} did not answer in XML.") from error
    arks = [(element.text or "").strip() for element in root.iter("{*}ark")]
    if len(arks) != count or len({name_in(ark) for ark in arks}) != count:
        raise HirselError(f"The ARK service at {url} gave {len(set(arks))} distinct ARKs, and not {count}.")
    return arks

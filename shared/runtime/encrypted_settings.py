"""Which of a seed's settings are secrets, and encrypting them on their way into the database."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from hirsel.shared.base.identity_cache import cached_by_identity
from hirsel.shared.base.masks import is_secret
from hirsel.shared.rules.job_model import ProxyRule, SeedSettings
from hirsel.shared.runtime.secrets import Keyring
from hirsel.shared.web.http.request import is_secret_header

Change = Callable[[str], str]
KeyringMethod = Callable[[Keyring, str], str]


def encrypted(keyring: Keyring, settings: SeedSettings) -> SeedSettings:
    return _changed(settings, keyring, Keyring.encrypt)


def decrypted(keyring: Keyring, settings: SeedSettings) -> SeedSettings:
    return _changed(settings, keyring, Keyring.decrypt)


def encrypted_headers(keyring: Keyring, headers: dict[str, str]) -> dict[str, str]:
    return {
        name: keyring.encrypt(value) if name.lower() == "cookie" or is_secret_header(name) else value
        for name, value in headers.items()
    }


def secrets_in(parameters: dict[str, Any]) -> list[str]:
    found: list[str] = []

    def note(secret: str) -> str:
        found.append(secret)
        return secret

    _in_map(parameters, note)
    return found


@cached_by_identity
def _in_rules(rules: tuple[ProxyRule, ...], keyring: Keyring, method: KeyringMethod) -> tuple[ProxyRule, ...]:
    return tuple(replace(rule, proxy_url=_in_url(rule.proxy_url, partial(method, keyring))) for rule in rules)


def _changed(settings: SeedSettings, keyring: Keyring, method: KeyringMethod) -> SeedSettings:
    policy, change = settings.policy, partial(method, keyring)
    if policy.proxy_rules:
        policy = replace(policy, proxy_rules=_in_rules(policy.proxy_rules, keyring, method))
    return replace(
        settings,
        policy=policy,
        proxy=_in_url(settings.proxy, change),
        password=settings.password and change(settings.password),
        cookies=settings.cookies and change(settings.cookies),
        behavior_parameters=_in_map(settings.behavior_parameters, change),
    )


def _in_url(url: str | None, change: Change) -> str | None:
    if not url or "@" not in url:
        return url
    scheme, _, rest = url.partition("://")
    userinfo, _, address = rest.rpartition("@")
    return f"{scheme}://{change(userinfo)}@{address}"


def _in_map(value: Any, change: Change) -> Any:
    if isinstance(value, list):
        return [_in_map(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: change(str(item)) if type(item) in (str, int) and is_secret(key) else _in_map(item, change)
        for key, item in value.items()
    }

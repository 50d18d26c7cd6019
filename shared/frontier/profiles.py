"""Seeds' settings as they are stored. A profile never changes, and seeds with equal settings share one.

A launch's first profile is its base, and holds the job's settings whole. The others hold their difference from it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from hirsel.shared.base.errors import NotFound
from hirsel.shared.frontier.reach_hashes import reach_of
from hirsel.shared.frontier.urls import wide_hash
from hirsel.shared.rules.job_model import ScopeRule, SeedSettings
from hirsel.shared.rules.joined_rules import JOINED_LISTS
from hirsel.shared.rules.setting_differences import SettingsDifference, applied, difference
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.encrypted_settings import decrypted, encrypted
from hirsel.shared.runtime.secrets import ENCRYPTED_PREFIX, Keyring

K = TypeVar("K")


class _BaseName(NamedTuple):
    id: int
    digest: str  # so that equal texts mean equal settings, in any database


class _StoredDifference(SettingsDifference, kw_only=True):
    base: _BaseName


class _Heading(msgspec.Struct):
    base: _BaseName | None = None


@dataclass(frozen=True, slots=True)
class SeedProfile:
    text: str
    settings: SeedSettings = field(compare=False)
    has_secrets: bool = field(compare=False)


def read(tx: Tx, text: str) -> SeedProfile:
    """Its secrets are still encrypted. Raises NotFound if its launch is being deleted."""
    if not (known := _cache_for(text)):
        known.append(_parsed(tx, text))
    return known[0]


def settings_in(tx: Tx, text: str) -> SeedSettings:
    return read(tx, text).settings


def of_launches(tx: Tx, *launch_ids: int) -> dict[int, SeedSettings]:
    """By profile id, oldest first."""
    rows = tx.all("SELECT id, settings FROM profiles WHERE launch_id IN :ids ORDER BY id", ids=launch_ids)
    return {profile_id: settings_in(tx, text) for profile_id, text in rows}


@lru_cache(1024)
def unlocked(keyring: Keyring, profile: SeedProfile) -> SeedProfile:
    return SeedProfile(profile.text, decrypted(keyring, profile.settings), True)


def begin(tx: Tx, launch_id: int, settings: SeedSettings) -> None:
    """Stores a new launch's base, and makes the same settings its defaults."""
    stored = encrypted(tx.keyring, settings)
    (base_id,) = _add(tx, launch_id, {msgspec.json.encode(stored, enc_hook=list).decode(): stored})
    tx.run("UPDATE launches SET defaults_id = :profile WHERE id = :id", profile=base_id, id=launch_id)
    set_defaults(tx, launch_id, settings)


def set_defaults(tx: Tx, launch_id: int, settings: SeedSettings) -> None:
    profile = id_of(tx, launch_id, text_of(tx, launch_id, settings))
    tx.run("UPDATE launches SET defaults_id = :profile WHERE id = :id", profile=profile, id=launch_id)


def text_of(tx: Tx, launch_id: int, settings: SeedSettings) -> str:
    """The settings as the launch would store them."""
    return texts_of(tx, launch_id, {0: settings})[0]


def texts_of(tx: Tx, launch_id: int, settings: Mapping[K, SeedSettings]) -> dict[K, str]:
    name = _base_named_by(*defaults_row(tx, launch_id))
    base = _base(tx, name).settings
    found = {key: difference(base, encrypted(tx.keyring, each)) for key, each in settings.items()}
    return {
        key: msgspec.json.encode(_StoredDifference(each.changed, each.added, base=name)).decode()
        for key, each in found.items()
    }


def id_of(tx: Tx, launch_id: int, text: str) -> int:
    return ids_of(tx, launch_id, [text])[text]


def ids_of(tx: Tx, launch_id: int, texts: Collection[str]) -> dict[str, int]:
    """Stores those that are new. Profiles have no index by their text, so ask for many at once."""
    sql = "SELECT settings, id FROM profiles WHERE launch_id = :id AND settings IN :texts"
    ids = dict(tx.all(sql, id=launch_id, texts=set(texts)))
    new = {text: settings_in(tx, text) for text in texts if text not in ids}
    return ids | dict(zip(new, _add(tx, launch_id, new), strict=True))


def _add(tx: Tx, launch_id: int, new: Mapping[str, SeedSettings]) -> list[int]:
    rows = [{"launch_id": launch_id, "settings": text, "reach": reach_of(each)} for text, each in new.items()]
    return tx.insert("profiles", rows)


def defaults_row(tx: Tx, launch_id: int) -> tuple[int, str]:
    """The id and text of the profile for seeds that join the launch later."""
    sql = "SELECT p.id, p.settings FROM launches l JOIN profiles p ON p.id = l.defaults_id WHERE l.id = :id"
    profile_id, text = tx.one(sql, id=launch_id)
    return profile_id, text


def _base_named_by(profile_id: int, text: str) -> _BaseName:
    """A whole profile, as the first release stored all of them, is its own base."""
    return msgspec.json.decode(text, type=_Heading).base or _BaseName(profile_id, wide_hash(text))


@lru_cache(2048)
def _cache_for(text_or_digest: str) -> list[SeedProfile]:
    """Empty until the caller, who has the transaction that a miss needs, has filled it."""
    return []


def _base(tx: Tx, name: _BaseName) -> SeedProfile:
    if not (known := _cache_for(name.digest)):
        if (text := tx.value("SELECT settings FROM profiles WHERE id = :id", id=name.id)) is None:
            raise NotFound("The job has been deleted.")
        known.append(read(tx, text))
    return known[0]


def _parsed(tx: Tx, text: str) -> SeedProfile:
    if name := msgspec.json.decode(text, type=_Heading).base:
        base = _base(tx, name)
        settings = applied(base.settings, msgspec.json.decode(text, type=SettingsDifference))
        has_secrets = base.has_secrets or ENCRYPTED_PREFIX in text
        return SeedProfile(text, _with_shared_rules(settings, base.settings), has_secrets)
    settings = _with_shared_rules(msgspec.json.decode(text, type=SeedSettings), SeedSettings())
    return SeedProfile(text, settings, ENCRYPTED_PREFIX in text)


def _with_shared_rules(settings: SeedSettings, base: SeedSettings) -> SeedSettings:
    """One object for equal rules, since profiles whose lists are stored whole may each repeat the same ones."""
    lists = {
        name: tuple(map(_shared, rules))
        for name in JOINED_LISTS
        if isinstance(rules := getattr(settings.scope, name), tuple)
        and rules is not getattr(base.scope, name)
    }
    return replace(settings, scope=replace(settings.scope, **lists))


@lru_cache(32_768)
def _shared(rule: ScopeRule) -> ScopeRule:
    return rule

"""Stores what is known of each host's and each path's views. The rows lie among the families', and go with them."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

import msgspec

from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.admit.branches import Key
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.traps.addresses import address
from hirsel.shared.web.traps.tallies import HostViews, Subject

State = TypeVar("State", HostViews, Subject)


class ViewStates:
    """The states that some pages need, given by launch, seed and URL. `save` writes those that have changed."""

    def __init__(self, tx: Tx, pages: Collection[tuple[int, int, str]]) -> None:
        sites, subjects = {_site_key(*page) for page in pages}, {_subject_key(*page) for page in pages}
        self._stored = branches.load_states(tx, sites | subjects)
        self._sites = {key: _decoded(self._stored, key, HostViews) for key in sites}
        self._subjects = {key: _decoded(self._stored, key, Subject) for key in subjects}

    def site(self, launch_id: int, seed_id: int, url: str) -> HostViews:
        return self._sites[_site_key(launch_id, seed_id, url)]

    def subject(self, launch_id: int, seed_id: int, url: str) -> Subject:
        return self._subjects[_subject_key(launch_id, seed_id, url)]

    def save(self, tx: Tx) -> None:
        states = {key: msgspec.msgpack.encode(each) for key, each in (self._sites | self._subjects).items()}
        branches.save_states(tx, {key: each for key, each in states.items() if each != self._stored.get(key)})


def keep_words(tx: Tx, pages: Mapping[tuple[int, int, str], Sequence[str]]) -> None:
    """Stores the words of a few pages, to compare their exports with."""
    packed = {_words_key(*page): zlib.compress(" ".join(words).encode(), 1) for page, words in pages.items()}
    branches.save_states(tx, packed)


def kept_words(tx: Tx, pages: Collection[tuple[int, int, str]]) -> dict[tuple[int, int, str], list[str]]:
    keys = {_words_key(*page): page for page in pages}
    stored = branches.load_states(tx, keys)
    return {keys[key]: zlib.decompress(packed).decode().split() for key, packed in stored.items()}


def _words_key(launch_id: int, seed_id: int, url: str) -> Key:
    return Key(launch_id, seed_id, f"words {hash64(url)}")


def _site_key(launch_id: int, seed_id: int, url: str) -> Key:
    return Key(launch_id, seed_id, f"site {hash64(address(url).host)}")  # no family has a space


def _subject_key(launch_id: int, seed_id: int, url: str) -> Key:
    return Key(launch_id, seed_id, f"path {hash64(address(url).subject)}")


def _decoded(stored: Mapping[Key, bytes], key: Key, kind: type[State]) -> State:
    return msgspec.msgpack.decode(stored[key], type=kind) if key in stored else kind()

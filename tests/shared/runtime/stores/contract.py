"""What every kind of store must do. A subclass supplies `store`, new and empty, and `env` to open it again."""

import hashlib
import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.stores import Mismatch, NotStored, StoreConflict
from hirsel.shared.web.warc.ranges import BadRange, ByteRange
from tests.support.running import ROOT

LARGE = random.Random(1).randbytes(17 * 2**20 + 5)  # several pieces, parts and blocks

_DIES = """import os, signal, sys
from pathlib import Path
from hirsel.shared.runtime.settings import load_settings
from hirsel.shared.runtime.stores import open_store
address, source, key, step = sys.argv[1:]
store = open_store(address, load_settings())
def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)
def half(pieces):
    for number, piece in enumerate(pieces):
        yield piece if number < 6 else die()
write = store._write
halted = lambda key, pieces, size, **how: write(key, half(pieces), size, **how)
setattr(store, step, halted if step == "_write" else die)
store.put(key, Path(source))"""


def keys_in(store):
    return sorted(entry.key for entry in store.entries(unfinished=True))


def flipped(data, position=0):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


class Contract:
    naming = "_rename"  # the step that gives a file its name

    def leftovers(self, store):
        """Whatever a listing of files would not show."""
        return []

    def test_files_come_back_whole_and_in_ranges(self, store, tmp_path):
        (tmp_path / "large").write_bytes(LARGE)
        files = {"a/b/large": LARGE, "a/empty": b"", "a b/é+%20#LATEST&=;~.txt": b"odd", "ab": b"near"}
        sources = [tmp_path / "large" if data is LARGE else data for data in files.values()]

        with ThreadPoolExecutor(4) as threads:
            stored = list(threads.map(store.put, files, sources))

        assert stored == [(key, len(data), hashlib.sha512(data).hexdigest()) for key, data in files.items()]
        assert {key: store.read(key) for key in keys_in(store)} == files
        assert sorted(store.entries("a")) == [("a/b/large", len(LARGE)), ("a/empty", 0)]
        assert list(store.entries("none")) == list(store.entries("ab")) == []
        for wanted, expected in (
            (ByteRange(2**22 - 3, 2**22 + 3), LARGE[2**22 - 3 : 2**22 + 4]),
            (ByteRange(None, 7), LARGE[-7:]),
            (ByteRange(len(LARGE) - 2, 2**40), LARGE[-2:]),
        ):
            with store.open("a/b/large", wanted) as stretch:
                assert (stretch.stream.read(), stretch.total) == (expected, len(LARGE))
        with pytest.raises(BadRange), store.open("ab", ByteRange(4, 9)):
            pass
        assert store.size("a") is store.size("a/none") is None
        assert store.key_of(store.path_of("a/empty")) == "a/empty"
        store.delete("ab")
        store.delete("ab")
        with pytest.raises(NotStored, match="ab is missing"):
            store.read("ab")
        assert self.leftovers(store) == []

    def test_other_content_never_takes_a_name(self, store):
        first = store.put("a/file", b"first")
        assert store.put("a/file", b"first") == first
        with pytest.raises(StoreConflict, match="already holds a different a/file"):
            store.put("a/file", b"firsT")
        with pytest.raises(Mismatch, match="has changed"):
            store.put("a/other", b"firsT", first.sha512)
        assert (keys_in(store), store.read("a/file")) == (["a/file"], b"first")
        store.delete("a/file")
        store.put("a/file", b"second")
        assert (keys_in(store), store.read("a/file")) == (["a/file"], b"second")
        with pytest.raises(Mismatch, match="does not match"):
            store.verify("a/file", first.sha512)

    @pytest.mark.parametrize("size", [5, len(LARGE)])
    def test_a_file_is_replaced_only_by_one_with_the_given_hash(self, store, size):
        good = LARGE[:size]
        sha512 = hashlib.sha512(good).hexdigest()
        store.put("a/file", b"rotten")
        with pytest.raises(Mismatch, match="has changed"):
            store.replace("a/file", flipped(good, size - 1), sha512)
        assert store.read("a/file") == b"rotten"
        assert store.replace("a/file", good, sha512) == store.digest("a/file") == ("a/file", size, sha512)
        assert (keys_in(store), self.leftovers(store)) == (["a/file"], [])

    def test_a_name_that_is_taken_during_the_transfer_is_not_overwritten(self, store, monkeypatch):
        write = store._write

        def overtaken(pieces):
            yield from pieces
            write("file", [b"theirs"], 6)

        monkeypatch.setattr(
            store, "_write", lambda key, pieces, size, **how: write(key, overtaken(pieces), size, **how)
        )
        with pytest.raises(StoreConflict):
            store.put("file", b"ours")
        assert (keys_in(store), store.read("file")) == (["file"], b"theirs")

    def test_writers_of_the_same_file_all_succeed(self, store):
        with ThreadPoolExecutor(4) as threads:
            results = set(threads.map(lambda _: store.put("a/file", LARGE[:300_000]), range(4)))
        assert results == {store.digest("a/file")}
        assert keys_in(store) == ["a/file"]

    @pytest.mark.parametrize("step", ["_write", "_read_back", "naming"])
    def test_a_writer_whose_copy_is_swept_away_by_a_faster_one_succeeds(self, store, monkeypatch, step):
        name = self.naming if step == "naming" else step
        real = getattr(store, name)

        def overtake():
            monkeypatch.setattr(store, name, real)
            store.put("a/file", LARGE)

        def halting(pieces):
            yield next(pieces)
            overtake()
            yield from pieces

        def overtaken(*arguments, **how):
            if step == "_write":
                return real(arguments[0], halting(iter(arguments[1])), arguments[2], **how)
            overtake()
            return real(*arguments)

        monkeypatch.setattr(store, name, overtaken)
        assert store.put("a/file", LARGE) == store.digest("a/file")
        assert (keys_in(store), self.leftovers(store)) == (["a/file"], [])

    def test_a_damaged_transfer_is_discarded(self, store, monkeypatch):
        write = store._write
        with monkeypatch.context() as patch:
            patch.setattr(
                store,
                "_write",
                lambda key, pieces, size, **how: write(key, map(flipped, pieces), size, **how),
            )
            with pytest.raises(Mismatch, match="damaged on its way"):
                store.put("a/file", b"precious")
        assert keys_in(store) == self.leftovers(store) == []
        store.put("a/file", b"precious")

    @pytest.mark.parametrize("step", ["_write", "naming", "_sweep"])
    def test_a_killed_transfer_is_repeated_with_nothing_left_over(self, store, env, tmp_path, step):
        source = tmp_path / "large"
        source.write_bytes(LARGE)
        command = [
            sys.executable,
            "-c",
            _DIES,
            store.address,
            source,
            "a/file",
            self.naming if step == "naming" else step,
        ]
        assert subprocess.run(command, env=os.environ | env, cwd=ROOT).returncode == -signal.SIGKILL
        assert [entry.key for entry in store.entries()] == (["a/file"] if step == "_sweep" else [])
        assert keys_in(store) or self.leftovers(store)

        assert store.put("a/file", source).sha512 == hashlib.sha512(LARGE).hexdigest()
        assert (keys_in(store), self.leftovers(store)) == (["a/file"], [])

    def test_keys_stay_inside(self, store):
        for key in ("../out", "/etc/x", "a//b", "a/./b", "", "a\0"):
            with pytest.raises(InputError):
                store.put(key, b"x")

"""Policies in files of their own, and finding one by name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from hirsel.shared.base.problems import Findings, Mistake, SourcePosition, shown, suggest
from hirsel.shared.base.text import decode, read_file
from hirsel.shared.jobs.documents import parse_document
from hirsel.shared.jobs.inheritance import WholePolicy
from hirsel.shared.jobs.inputs import DOCUMENT_SUFFIXES, Inputs
from hirsel.shared.jobs.job_shape import INHERITED_FIELDS, JOB_ONLY_FIELDS, Named
from hirsel.shared.jobs.policy_shape import POLICY, POLICY_FIELDS
from hirsel.shared.jobs.shapes import BAD, Values, fold

BUILT_IN = Path(__file__).with_name("policies")
MAX_POLICY_BYTES = 2**20

_POLICY_KEYS = {fold(key) for key in POLICY_FIELDS} - {"id", "name"}
_JOB_KEYS = {fold(key) for key in JOB_ONLY_FIELDS | INHERITED_FIELDS} - {"id", "name"}


def is_policy(data: Any) -> bool:
    if not isinstance(data, Mapping):
        return False
    keys = {fold(key) for key in data}
    if keys & {"seeds", "seedsfile"}:
        return False
    return keys == {"name"} or len(keys & _POLICY_KEYS) > len(keys & _JOB_KEYS)


def read_policy(
    path: Path, findings: Findings, inputs: Inputs, content: bytes | None = None
) -> WholePolicy | None:
    """Reads a policy file, or None if it has mistakes. If `content` is given, `path` serves only as its name."""
    at = SourcePosition(findings, str(path))
    before = len(findings.errors)
    try:
        content = content or read_file(path)
        if len(content) > MAX_POLICY_BYTES:
            raise Mistake(f"is larger than {MAX_POLICY_BYTES // 2**20} MiB", "Shorten the policy.")
        data = inputs.read_document(path, content, decode(content, at), at)
        if not data:
            raise Mistake("is empty", "Give the policy a name and some rules.")
        values = POLICY.convert(data, at)
    except Mistake as mistake:
        at.report(mistake)
    if len(findings.errors) > before:
        return None
    name = values.get("name") or path.stem
    return WholePolicy(values, name=name, replaces_automatic_rule=bool(values.get("url_rules")))


class _Candidate(NamedTuple):
    path: Path
    name: str | None  # None for a file too broken to tell


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def candidates(self) -> list[_Candidate]:
        try:
            files = sorted(each for each in self.path.iterdir() if each.suffix.lower() in DOCUMENT_SUFFIXES)
        except OSError:
            return []
        return [found for each in files if not each.name.startswith(".") for found in _examine(each)]


_open_folder: ContextVar[Callable[[Path], _Folder]] = ContextVar("open_folder", default=_Folder)


@contextmanager
def folders_searched_once() -> Iterator[None]:
    """Caches policy folder listings. Without it, each of many jobs loaded together would examine every file."""
    before = _open_folder.set(cache(_Folder))
    try:
        yield
    finally:
        _open_folder.reset(before)


class SavedPolicy(NamedTuple):
    content: bytes  # JSON
    ranges: tuple[str, ...]  # private ranges allowed for its proxies, whichever job uses it


_saved: ContextVar[Callable[[], Mapping[str, SavedPolicy]]] = ContextVar("saved", default=dict)


@contextmanager
def saved_policies(fetch: Callable[[], Mapping[str, SavedPolicy]]) -> Iterator[None]:
    """Lets jobs name policies in the database. `fetch` is called only for a name that no policy file has."""
    before = _saved.set(cache(fetch))
    try:
        yield
    finally:
        _saved.reset(before)


def policies_on_file(folders: Sequence[Path]) -> list[tuple[Path, str]]:
    """The path and name of each policy file in the folders, and of each built-in policy."""
    found = (each for folder in (*folders, BUILT_IN) for each in _Folder(folder).candidates)
    return [(path, name or path.stem) for path, name in found]


def _examine(path: Path) -> Iterator[_Candidate]:
    at = SourcePosition(Findings(), str(path))
    try:
        if not path.is_file() or path.stat().st_size > MAX_POLICY_BYTES:
            return
        text = decode(read_file(path), at)
        # Skip job files without parsing them, since a folder may hold hundreds.
        if "\nseeds:" in f"\n{text}":
            return
        data = parse_document(text, at).data
    except (Mistake, OSError):
        yield _Candidate(path, None)
        return
    if isinstance(data, Mapping) and not {fold(key) for key in data} & {"seeds", "seedsfile"}:
        names = [value for key, value in data.items() if fold(key) == "name" and isinstance(value, str)]
        yield _Candidate(path, str(names[0]) if names else path.stem)


class PolicyLibrary:
    """Finds policies by name: in the folders, then among the built-in policies, then in the database."""

    def __init__(self, folders: Sequence[Path], inputs: Inputs) -> None:
        self._folders = [_open_folder.get()(path) for path in (*folders, BUILT_IN)]
        self._inputs = inputs
        self._read: dict[str, WholePolicy | None] = {}

    def look_up_in(self, settings: Values) -> Values:
        """The settings, with a policy's name replaced by the policy."""
        named = settings.get("policy")
        if not isinstance(named, Named):
            return settings
        try:
            return settings | {"policy": self._policy(named)}
        except Mistake as mistake:
            named.at.report(mistake)
            return settings | {"policy": BAD}

    def _policy(self, named: Named) -> WholePolicy:
        if named.name not in self._read:
            path, saved = self._find(named)
            read = read_policy(path, named.at.findings, self._inputs, saved.content if saved else None)
            if saved and read and (rules := read.get("proxy_rules")):
                read["proxy_rules"] = tuple(replace(rule, ranges=saved.ranges) for rule in rules)
            self._read[named.name] = read
        policy = self._read[named.name]
        if policy is None:
            raise Mistake(f"the policy {shown(named.name)} has mistakes", "Correct them in its file.")
        return policy

    def _find(self, named: Named) -> tuple[Path, SavedPolicy | None]:
        wanted = fold(named.name)
        for folder in self._folders:
            matches = [
                path
                for path, name in folder.candidates
                if wanted
                in (
                    fold(name or ""),
                    fold(path.stem),
                    fold(path.name),
                    fold(f"{path.parent.name}/{path.name}"),
                )
            ]
            if len(matches) > 1:
                raise Mistake(
                    f"both {matches[0]} and {matches[1]} are called {shown(named.name)}", "Rename one."
                )
            if matches:
                return matches[0], None
        saved = _saved.get()()
        if same := [name for name in saved if fold(name) == wanted]:
            return Path(f"{same[0]}.json"), saved[same[0]]
        candidates = [each for folder in self._folders for each in folder.candidates]
        remedy = suggest(
            named.name, tuple(dict.fromkeys([*(name for _, name in candidates if name), *saved]))
        )
        if broken := [path.name for path, name in candidates if name is None]:
            remedy += f" These files could not be read: {', '.join(broken[:5])}."
        raise Mistake(f"there is no policy called {shown(named.name)}", remedy)

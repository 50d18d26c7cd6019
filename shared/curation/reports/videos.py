"""Which of a launch's videos are whole, and what the others lack."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from more_itertools import chunked
from msgspec import Struct

from hirsel.shared.base.words import counted
from hirsel.shared.frontier import profiles
from hirsel.shared.frontier.urls import WAITING, key_of
from hirsel.shared.frontier.videos import keys_in
from hirsel.shared.runtime.db.database import Tx

_MOST_STEPS = 8  # of redirects and playlists, one within another
_KEYS_AT_ONCE = 10_000
_REFUSED = "a block or another rule of scope refused it"


class VideoNote(Struct):
    url: str
    page: str | None
    reason: str


class VideoReport(Struct):
    found: int = 0
    captured: int = 0
    missed: list[VideoNote] = []
    notes: list[VideoNote] = []


def video_report(tx: Tx, launch_id: int) -> VideoReport:
    videos = {row.key: row for row in tx.all("SELECT * FROM videos WHERE launch_id = :id", id=launch_id)}
    fates = _Fates(tx, launch_id, videos)
    needs = {key: fates.needed_by(key) for key in videos}
    inner = {
        part
        for key, parts in needs.items()
        for part in parts
        if part != key and key not in needs.get(part, ())
    }
    report = VideoReport()
    for video in sorted((videos[key] for key in videos.keys() - inner), key=lambda video: video.url):
        streams = [videos[key] for key in needs[video.key] if key in videos]
        problem = next((each.problem for each in streams if each.problem), None)
        report.found += 1
        is_a_page = video.page == video.url  # no URL was found for its video
        own = None if is_a_page else fates.faults.get(video.key)
        if reason := own or problem or fates.lack_among(needs[video.key]):
            report.missed.append(VideoNote(video.url, video.page, reason))
        else:
            report.captured += 1
        for note in {each.note for each in streams if each.note}:
            report.notes.append(VideoNote(video.url, video.page, note))
    return report


def video_lines(report: VideoReport) -> Iterator[str]:
    for label, remarks in (("missed ", report.missed), ("", report.notes)):
        for each in remarks:
            page = f" on {each.page}" if each.page and each.page != each.url else ""
            yield f"{label}{each.url}{page}: {each.reason}"


class _Fates:
    """What became of every URL that the videos need."""

    def __init__(self, tx: Tx, launch_id: int, videos: dict[str, Any]) -> None:
        self.faults: dict[str, str | None] = {}
        self._onward = {key: keys_in(video.parts) for key, video in videos.items()}
        wanted = {*videos, *(part for parts in self._onward.values() for part in parts)}
        for _ in range(_MOST_STEPS):
            keys = list(wanted - self.faults.keys())
            self.faults |= dict.fromkeys(keys, _REFUSED)
            for batch in chunked(keys, _KEYS_AT_ONCE):
                for row in _urls(tx, launch_id, batch):
                    self.faults[row.key] = _fault(row)
                    if row.redirect:
                        self._onward[row.key] = [key_of(row.redirect, profiles.settings_in(tx, row.settings))]
                        wanted.update(self._onward[row.key])

    def needed_by(self, key: str) -> set[str]:
        needed = newest = {key}
        for _ in range(_MOST_STEPS):
            newest = {part for each in newest for part in self._onward.get(each, ())} - needed
            needed = needed | newest
        return needed

    def lack_among(self, keys: Collection[str]) -> str | None:
        faults = Counter(fault for key in keys if (fault := self.faults.get(key)))
        if not faults:
            return None
        return f"it lacks {faults.total():,} of {counted(len(keys), 'part')}; {faults.most_common(1)[0][0]}"


def _urls(tx: Tx, launch_id: int, keys: list[str]) -> list[Any]:
    return tx.all(
        """SELECT u.key, u.state, u.status, u.cause, u.reason, c.kind, c.truncated, c.redirect, c.mime, p.settings
           FROM urls u JOIN seeds s ON s.id = u.seed_id JOIN profiles p ON p.id = s.profile_id
           LEFT JOIN captures c ON c.id = u.capture_id WHERE u.launch_id = :id AND u.key IN :keys""",
        id=launch_id,
        keys=keys,
    )


def _fault(row: Any) -> str | None:
    if row.state in WAITING:
        return "it is still waiting to be fetched"
    if row.state == "left":
        return f"the seed was stopped by {row.reason}"
    if row.state != "fetched":
        return None if row.cause == "fresh" else row.reason or f"it was {row.state}"
    if row.status >= 400:
        return f"the server answered {row.status}"
    if row.mime == "text/html" and not row.redirect and row.kind != "stream":
        return "the server sent a web page in its place"
    return (row.reason or "it was cut short") if row.truncated else None

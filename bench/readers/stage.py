"""Where a site is served: a loopback address of its own, with routes in Python."""

import io
import json
import mimetypes
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from PIL import Image, ImageDraw

from bench.readers.reader import SiteReader
from tests.support.web import Hit, Site, response

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
NOT_FOUND = response("Not found", "text/plain", 404)
TAGS = {".css": '<link rel="stylesheet" href="{}">\n', ".js": '<script src="{}"></script>\n'}


class Exhibit(NamedTuple):
    """A site of the benchmark. The same `read` uses it live and in replay, starting on the seed."""

    serve: Callable[["Stage"], None]
    read: Callable[[SiteReader], None]
    things: int  # how many texts and pictures a reader of the live site sees


def html(markup: str) -> bytes:
    return response(markup, "text/html; charset=utf-8")


def as_json(value: object) -> bytes:
    return response(json.dumps(value), "application/json")


def each(count: int, template: str) -> str:
    """The template repeated, with {n} from 1 to count."""
    return "".join(template.format(n=n) for n in range(1, count + 1))


def fields_of(hit: Hit) -> dict[str, str]:
    """The query and the form."""
    return dict(parse_qsl(urlsplit(hit.target).query) + parse_qsl(hit.body.decode()))


def _file(path: Path) -> bytes:
    if not path.is_file():
        return NOT_FOUND
    return response(path.read_bytes(), mimetypes.guess_type(path)[0] or "text/plain")


class Stage:
    def __init__(self, site: Site, exhibit: Exhibit) -> None:
        self.exhibit = exhibit
        self.seed = site.url("/exhibit/")
        self.palette: dict[object, str] = {}  # each picture's name, by its colour
        self._routes: dict[str, Callable[..., bytes]] = {}
        site.fallback = self._answer
        exhibit.serve(self)

    def route(self, pattern: str, handler: Callable[..., bytes]) -> None:
        """The handler gets the request and the pattern's groups. The first to match the whole path wins."""
        self._routes[pattern] = handler

    def page(self, markup: str, pattern: str = "/exhibit/") -> None:
        head = '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Exhibit</title></head>'
        document = html(f'{head}<body><h1 id="exhibit">Exhibit</h1>\n{markup}</body></html>')
        self.route(pattern, lambda hit: document)

    def files(self, prefix: str, folder: Path) -> None:
        self.route(re.escape(prefix) + r"(?!/|.*\.\.)(.+)", lambda hit, name: _file(folder / name))

    def library(self, package: str, *names: str) -> str:
        """Serves an npm package under /lib/NAME/, and returns tags that load the named scripts and styles."""
        if not (TOOLS / package / "installed").exists():
            raise SystemExit(f"{package} is missing. Run: sh scripts/install-bench.sh readers")
        prefix = f"/lib/{Path(package).name}/"
        self.files(prefix, TOOLS / package)
        return "".join(TAGS[Path(name).suffix].format(prefix + name) for name in names)

    def parts(self) -> None:
        """Serves .../part/NAME as a fragment that shows ITEM-NAME."""
        self.route(r".*/part/([\w-]+)", lambda hit, name: html(f"<p>ITEM-{name}</p>"))

    def pictures(self, pattern: str = r".*/img/(.+)\.jpg", size: tuple[int, int] = (600, 400)) -> None:
        """Serves pictures that are named by the pattern's one group."""
        self.route(pattern, lambda hit, name: self._picture(name, size))

    def _picture(self, name: str, size: tuple[int, int]) -> bytes:
        """Each picture has a colour of its own, by which it is known on the screen, even on a canvas."""
        colour = tuple(48 + byte * 3 // 4 for byte in zlib.crc32(name.encode()).to_bytes(4, "big")[:3])
        image, jpeg = Image.new("RGB", size, colour), io.BytesIO()
        ImageDraw.Draw(image).text((4, 4), name, fill="black")
        image.save(jpeg, "JPEG", quality=95)
        self.palette[Image.open(jpeg).getpixel((size[0] - 1, size[1] - 1))] = name  # JPEG rounds the colour
        return response(jpeg.getvalue(), "image/jpeg")

    def _answer(self, hit: Hit) -> bytes:
        for pattern, handler in self._routes.items():
            if match := re.fullmatch(pattern, unquote(urlsplit(hit.target).path)):
                try:
                    return handler(hit, *match.groups())
                except (KeyError, ValueError):  # a crawler may guess a URL, and leave out its fields
                    return response("Bad request", "text/plain", 400)
        return NOT_FOUND

"""What a viewer's manifest or image descriptor leads to, and the bounds on following it."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Literal, Protocol

from more_itertools import unique_everseen
from msgspec import Struct

MAX_DESCRIPTOR_BYTES = 32 * 2**20
MAX_FILES = 20_000  # that one manifest names
MAX_TILES = 20_000  # of one image: about a gigapixel
MAX_FOR_SEED = 200_000  # files and tiles, of all its viewers and maps

SizeForm = Literal["w,", "w,h", ",h"]
Rounding = Literal["up", "down", "nearest"]


class TileSpelling(Struct, frozen=True, tag=True):
    """How a site's viewer asks for IIIF tiles, where that differs from the well-known viewers."""

    side: int  # of a tile; 0 if it is the one that info.json gives
    size_form: SizeForm
    rounding: Rounding
    ending: str  # rotation, quality, format and any query


class WholeSpelling(Struct, frozen=True, tag=True):
    """How a site's viewer asks for the whole of a IIIF image, as for a thumbnail."""

    suffix: str  # what follows the image's address


Spelling = TileSpelling | WholeSpelling


class Pyramid(Protocol):
    """An image that is cut into tiles at several scales."""

    @property
    def base(self) -> str:
        """The start of its tiles' URLs."""

    def tiles(self, spellings: Collection[Spelling] = ()) -> Iterator[str]:
        """Coarsest first, so that a bound costs only detail. A URL may come more than once."""


class ViewerContents(Struct):
    files: list[str] = []  # that it names, and that a viewer loads
    links: list[str] = []  # that it offers the reader
    thumbnails: list[str] = []  # that viewers work out for themselves
    pyramid: Pyramid | None = None
    is_too_large: bool = False  # to be read at all


def first_of(urls: Iterable[str], most: int) -> tuple[list[str], bool]:
    """Up to `most` distinct URLs, and whether there were more."""
    taken = list(islice(unique_everseen(urls), most + 1))
    return taken[:most], len(taken) > most


def divided_up(length: int, by: int) -> int:
    return -(-length // by)


def cells(columns: int, rows: int) -> Iterator[tuple[int, int]]:
    """Each column and row. Unlike `itertools.product`, it holds nothing in memory, whatever size a file claims."""
    return ((column, row) for row in range(rows) for column in range(columns))

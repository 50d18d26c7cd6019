"""Settings of video."""

from dataclasses import dataclass
from typing import ClassVar

from hirsel.shared.runtime.settings.readers import Readers, count


@dataclass(frozen=True)
class MediaSettings:
    video_height: int = 1080  # lines of the largest rendition that is wanted
    ytdlp: str | None = None  # its command, or `off`

    READERS: ClassVar[Readers] = {"video_height": count, "ytdlp": str}

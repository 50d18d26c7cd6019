"""What a seed's `video_capture` allows. Its four values are brozzler's."""

from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.pdfs_only import is_beside_pdfs
from hirsel.shared.rules.policy import keeps_type
from hirsel.shared.web.video.manifests import form_by_name

LEFT_OUT = "the job leaves video out"
FILE_ENDINGS = (".mp4", ".m4v", ".m4s", ".cmfv", ".webm", ".mov", ".mkv", ".ogv", ".avi", ".flv", ".wmv")


def takes_video(settings: SeedSettings) -> bool:
    return settings.video_capture in ("ENABLE_VIDEO_CAPTURE", "DISABLE_YTDLP_CAPTURE")


def uses_helper(settings: SeedSettings) -> bool:
    """Whether to run yt-dlp. Not if video types are blocked, since whatever it found would be refused."""
    return settings.video_capture == "ENABLE_VIDEO_CAPTURE"


def is_video(url: str, media_type: str) -> bool:
    is_untyped = not media_type or media_type.endswith("/octet-stream")
    return "video" in media_type or (is_untyped and url.partition("?")[0].lower().endswith(FILE_ENDINGS))


def is_left_out(settings: SeedSettings, url: str, content_type: str | None) -> bool:
    if takes_video(settings):
        return False
    essence = (content_type or "").partition(";")[0].strip().lower()
    if is_video(url, essence):
        return True
    is_manifest = essence != "text/html" and form_by_name(essence, url) is not None
    return is_manifest and settings.video_capture == "DISABLE_VIDEO_CAPTURE"


def looks_at_types(settings: SeedSettings) -> bool:
    return bool(settings.policy.mime_type_rules) or settings.pdfs_only or not takes_video(settings)


def keeps_reply(settings: SeedSettings, url: str, content_type: str | None) -> bool:
    """Whether a response is downloaded, by the policy's MIME rules and by `video_capture` and `pdfs_only`."""
    is_unwanted = is_left_out(settings, url, content_type) or is_beside_pdfs(settings, url, content_type)
    return keeps_type(settings.policy, content_type) and not is_unwanted

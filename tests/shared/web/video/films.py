"""Two seconds of film, packaged by ffmpeg in every usual way, and a site that plays them."""

import re
import shutil
import subprocess

from tests.hirsel.replay.conftest import missing
from tests.support.apps import app_file
from tests.support.web import response

WIDTHS = (64, 128, 192)
TYPES = {
    ".m3u8": "application/vnd.apple.mpegurl",
    ".mpd": "application/dash+xml",
    ".ts": "video/mp2t",
    ".mp4": "video/mp4",
}
PLAYERS = {
    "native": '<video muted autoplay src="{}"></video>',
    "hls.js": """<video muted autoplay></video><script src="/hls.js"></script><script>
        const hls = new Hls(); hls.loadSource("{}"); hls.attachMedia(document.querySelector("video"))</script>""",
    "dash.js": """<video muted autoplay></video><script src="/dash.js"></script><script>
        dashjs.MediaPlayer().create().initialize(document.querySelector("video"), "{}", true)</script>""",
}
_HLS = "-f hls -hls_time 1 -hls_playlist_type vod -master_pl_name master.m3u8"
_GROUPED = "v:0,agroup:a v:1,agroup:a v:2,agroup:a a:0,agroup:a,default:yes"
_DASH = ["-f", "dash", "-seg_duration", "1", "-adaptation_sets", "id=0,streams=v id=1,streams=a"]
_PACKAGINGS = {
    "keyed/%v.m3u8": [*_HLS.split(), "-var_stream_map", _GROUPED, "-hls_key_info_file", "key.txt"],
    "fmp4/%v.m3u8": [*_HLS.split(), "-var_stream_map", _GROUPED, "-hls_segment_type", "fmp4"],
    "ranges/%v.m3u8": [*_HLS.split(), "-var_stream_map", _GROUPED, "-hls_flags", "single_file"],
    "timeline/film.mpd": _DASH,
    "numbers/film.mpd": [*_DASH, "-use_timeline", "0"],
    "single/film.mpd": [*_DASH, "-single_file", "1"],
}


def make_films(folder):
    """By path."""
    ffmpeg = [shutil.which("ffmpeg") or missing("ffmpeg"), "-v", "error"]
    encode = ["-f", "lavfi", "-i", "testsrc=d=2:r=10:s=192x108", "-f", "lavfi", "-i", "sine=d=1.9:r=22050"]
    for place, width in enumerate(WIDTHS):
        encode += ["-map", "0", f"-s:v:{place}", f"{width}x{width * 9 // 16}", f"-b:v:{place}", f"{width}k"]
    encode += ["-map", "1", "-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p", "-g", "10"]
    subprocess.run([*ffmpeg, *encode, "all.mp4"], cwd=folder, check=True)
    (folder / "secret.key").write_bytes(bytes(range(16)))
    (folder / "key.txt").write_text("/secret.key\nsecret.key\n")
    outputs = ["-map", "0:0", "-map", "0:3", "-c", "copy", "plain.mp4"]
    for path, options in _PACKAGINGS.items():
        (folder / path).parent.mkdir()
        outputs += ["-map", "0", "-c", "copy", *options, path]
    subprocess.run([*ffmpeg, "-i", "all.mp4", *outputs], cwd=folder, check=True)
    return {f"/{path.relative_to(folder)}": path.read_bytes() for path in folder.rglob("*.*")}


def serve_films(site, films):
    for path, data in films.items():
        site.routes[path] = _by_range(data, TYPES.get(path[path.rfind(".") :], "application/octet-stream"))
    site.file("/hls.js", app_file("hls.js/dist/hls.min.js"), "text/javascript")
    site.file("/dash.js", app_file("dashjs/dist/modern/umd/dash.all.min.js"), "text/javascript")


def _by_range(data, media_type):
    def answer(hit):
        if not (wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", hit.headers.get("range", ""))):
            return response(data, media_type, headers=["Accept-Ranges: bytes"])
        first = int(wanted[1])
        part = data[first : int(wanted[2] or len(data)) + 1]
        extent = f"Content-Range: bytes {first}-{first + len(part) - 1}/{len(data)}"
        return response(part, media_type, 206, [extent])

    return answer

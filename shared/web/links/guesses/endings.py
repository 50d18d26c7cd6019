"""What the ending of a file's name says about it."""

import re

PICTURES = "jpe?g|png|gif|webp|avif|svg|bmp|jxl"
MEDIA = "mp[34]|m4[av]|webm|mov|og[gva]|opus|wav|flac|aac|m3u8|mpd|vtt|srt|swf|flv|glb|gltf"
SCRIPTS = "m?js"
# What a page loads for itself.
EMBEDS = f"{PICTURES}|{MEDIA}|{SCRIPTS}|css|woff2?|[ot]tf|wasm|(?:geo|topo)?json|xml|[ct]sv|kml|gpx|dzi"
# What a reader opens.
DOCUMENTS = "[sx]?html?|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub"
# These may as well be endpoints, so they count only where a page is plainly meant.
PROGRAMS = r"php\d?|aspx?|jsp|cfm|cgi"


def _ending_in(endings: str) -> re.Pattern[str]:
    return re.compile(rf"[^?#]*[^?#/.]\.(?:{endings})(?:[?#]|\Z)", re.IGNORECASE)


is_picture = _ending_in(PICTURES).match
is_shown = _ending_in(f"{PICTURES}|{MEDIA}").match
is_script = _ending_in(SCRIPTS).match
is_embed = _ending_in(EMBEDS).match
is_document = _ending_in(DOCUMENTS).match
is_program = _ending_in(PROGRAMS).match

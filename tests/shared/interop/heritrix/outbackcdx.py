"""A stand-in for OutbackCDX, with its ways of losing data."""

from base64 import b32decode, b32encode
from urllib.parse import parse_qs, urlsplit

from surt import surt

from tests.support.web import response


def _key(fields):
    """It is worked out from the URL, but a method and a body can only come from the posted key."""
    if "__wb_method=" not in fields[0]:
        return surt(fields[2])
    return f"{surt(fields[2]).partition('?')[0]}?{fields[0].partition('?')[2]}"


class OutbackCdx:
    def __init__(self, web):
        self.site = web.site()
        self.site.fallback = self._answer
        self.url = self.site.url("/fc")
        self.records = {}  # by key and second, so that a later line replaces an earlier
        self.instead = None  # an answer to give to everything
        self.refuses = "/refused"

    def of(self, url):
        return [fields for fields in self.records.values() if fields[2] == url]

    def _answer(self, hit):
        if self.instead:
            return self.instead
        if hit.method == "POST":
            lines = hit.body.decode().removesuffix("\n").split("\n")
            return self._delete(lines) if hit.target.endswith("/delete") else self._add(lines)
        query = {name: values[0] for name, values in parse_qs(urlsplit(hit.target).query).items()}
        found = [
            " ".join(fields) + "\n"
            for (key, when), fields in self.records.items()
            if key == surt(query["url"]) and query["from"] <= when <= query["to"]
        ]
        return response("".join(found), "text/plain")

    def _delete(self, lines):
        for fields in map(str.split, lines):
            self.records.pop((_key(fields), fields[1]), None)
        return response(f"Deleted {len(lines)} records\n", "text/plain")

    def _add(self, lines):
        added = {}
        for line in lines:
            fields = line.split(" ")
            if len(fields) != 11 or not fields[9].isdigit() or self.refuses in line:
                return response(f"At line: {line}\njava.lang.IllegalArgumentException", "text/plain", 400)
            fields[0], fields[4] = _key(fields), fields[4].replace("-", "0")
            if fields[5] != "-":
                fields[5] = b32encode(b32decode(fields[5].removeprefix("sha1:"))).decode()
            added[fields[0], fields[1]] = fields
        self.records |= added
        return response(f"Added {len(lines)} records\n", "text/plain")

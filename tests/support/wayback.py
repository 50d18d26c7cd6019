"""A stand-in for an outside Wayback on loopback: its XML query, and unrewritten replay."""

import re
from urllib.parse import parse_qs, urlsplit

from tests.support.web import response


class StandIn:
    def __init__(self, web):
        self.site = web.site()
        self.site.fallback = self._answer
        self.url = self.site.url("/wayback")
        self.captures = {}
        self.down = False

    def hold(self, url, timestamp, reply=b""):
        self.captures.setdefault(url, {})[timestamp] = reply or response("A page")

    def _answer(self, hit):
        if self.down:
            return response("<p>Back soon</p>")
        if hit.target.startswith("/wayback/xmlquery.jsp?"):
            (url,) = parse_qs(urlsplit(hit.target).query)["url"]
            times = self.captures.get(url, ())
            results = "".join(f"<result><capturedate>{time}</capturedate></result>" for time in times)
            inner = (
                f"<results>{results}</results>" if times else "<error><title>Not In Archive</title></error>"
            )
            return response(f"<wayback>{inner}</wayback>", "text/xml")
        asked, url = re.fullmatch(r"/wayback/(\d{14})id_/(.*)", hit.target).groups()
        if url not in self.captures:
            return response("Not In Archive", status=404)
        nearest = min(self.captures[url], key=lambda time: abs(int(time) - int(asked)))
        if nearest == asked:
            return self.captures[url][nearest]
        return response("", status=302, headers=[f"Location: /wayback/{nearest}id_/{url}"])

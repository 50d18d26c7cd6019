"""A package of spiders, which the tests build and install."""

import os
import time
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from hirsel import Follow, Response, Spider


class SheepSpider(Spider):
    def parse(self, response: Response):
        for sheep in LexborHTMLParser(response.text).css("li.sheep"):
            yield {"name": sheep.text(strip=True), "breed": sheep.attributes.get("data-breed")}
        for link in response.links:
            if link.text == "Next":
                yield Follow(link.url)


class UnrulySpider:
    """Does what the page's name says, until the file that `attrs` names exists."""

    def parse(self, response):
        name = response.url.rpartition("/")[2]
        print("parsing", name)
        yield {"page": name, "status": response.status, "type": response.headers["content-type"]}
        yield from (Follow(link.url) for link in response.links)
        if Path(response.attrs["mended"]).exists():
            return
        if name == "raise":
            raise KeyError("fleece")
        if name == "hang":
            time.sleep(600)
        if name == "die":
            os._exit(7)
        if name == "junk":
            yield 42

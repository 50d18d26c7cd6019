"""Scrapy, writing a WARC with warcio. It runs in Scrapy's own environment: WARC DENIED_PATTERN SEED..."""

import re
import sys
from collections.abc import Iterator
from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider, signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, TextResponse
from scrapy.linkextractors import LinkExtractor
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

SETTINGS = {
    "ROBOTSTXT_OBEY": True,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "DOWNLOAD_DELAY": 0,
    # For speed.
    "LOG_LEVEL": "INFO",
    "COOKIES_ENABLED": False,
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}
LINKING_TAGS = ("a", "area", "link", "img", "script", "iframe", "frame", "embed", "object", "source")
IN_CSS = re.compile(r"""(?:url\(\s*["']?|@import\s+["'])([^"')\s]+)""")


class WarcSpider(Spider):  # type: ignore[misc]
    name = "manuals"

    def __init__(self, writer: Any, denied: str, seeds: list[str]) -> None:
        super().__init__(start_urls=seeds, allowed_domains=[urlsplit(seed).hostname for seed in seeds])
        self.writer = writer
        self.seen = set(seeds)  # cheaper than making a request for Scrapy's own filter to drop
        self.extractor = LinkExtractor(
            deny=denied, tags=LINKING_TAGS, attrs=("href", "src", "data"), deny_extensions=()
        )

    def parse(self, response: Any) -> Iterator[Any]:
        for link in self._links_in(response):
            if (url := link.partition("#")[0]) not in self.seen:
                self.seen.add(url)
                yield Request(url)

    def _links_in(self, response: Any) -> list[str]:
        if isinstance(response, HtmlResponse):
            return [link.url for link in self.extractor.extract_links(response)]
        if isinstance(response, TextResponse) and response.headers.get("Content-Type") == b"text/css":
            return [response.urljoin(link) for link in IN_CSS.findall(response.text)]
        return []

    def archive(self, response: Any, request: Any) -> None:
        """Called before any middleware, so redirects, errors and robots.txt are kept too."""
        status = f"{response.status} {responses.get(response.status, '')}"
        reply = StatusAndHeaders(status, _fields(response), protocol="HTTP/1.1")
        target = urlsplit(request.url)._replace(scheme="", netloc="").geturl()
        asked = StatusAndHeaders(f"GET {target} HTTP/1.1", _fields(request), is_http_request=True)
        make = self.writer.create_warc_record
        self.writer.write_request_response_pair(
            make(request.url, "request", http_headers=asked),
            make(request.url, "response", BytesIO(response.body), len(response.body), http_headers=reply),
        )


def _fields(message: Any) -> list[tuple[str, str]]:
    return list(message.headers.to_unicode_dict().items())


def main(warc: str, denied: str, *seeds: str) -> None:
    process = AsyncCrawlerProcess(SETTINGS)
    crawler = process.create_crawler(WarcSpider)

    def downloaded(response: Any, request: Any, spider: WarcSpider) -> None:
        spider.archive(response, request)

    crawler.signals.connect(downloaded, signals.response_downloaded)
    with Path(warc).open("wb") as file:
        process.crawl(crawler, WARCWriter(file, gzip=True), denied, list(seeds))
        process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])

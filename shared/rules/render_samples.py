"""Decides how many of the pages that share a template are rendered in the browser."""

from msgspec import Struct

FIRST_SAMPLE = 3
ONE_IN = 30  # one page in this many is always rendered, in case the template's pages differ
PATIENCE_PER_FIND = 10
MOST_PATIENCE = 50
MOST_FAILURES = 3  # failed renders in a row, after which only one page in ONE_IN is tried
_MOST_REMEMBERED = 100


class TemplateStats(Struct, omit_defaults=True):
    section: str = ""
    first_sample: int = FIRST_SAMPLE  # 1 if pages of another section look the same
    pages: int = 0
    rendered: int = 0  # including failed renders
    fruitful: int = 0  # renders that found something which neither parsing nor an earlier render had
    surprises: int = 0  # fruitful renders after the first, which also finds what all pages share
    barren: int = 0  # successful renders since the last fruitful one
    failing: int = 0  # failed renders in a row
    example: str | None = None  # a URL that a render found
    replies: list[int] = []  # hashes of path and content, so that a tracker counts as new only once

    @property
    def patience(self) -> int:
        """How many renders in a row must find nothing new before rendering stops."""
        return min(self.first_sample + PATIENCE_PER_FIND * self.surprises, MOST_PATIENCE)

    @property
    def wanted(self) -> int:
        """How many more renders are called for now."""
        # A failed render says nothing about the template, but can take a minute, so failures end the sample too.
        unsettled = self.patience - self.barren if self.failing < MOST_FAILURES else 0
        return max(unsettled, self.first_sample + self.pages // ONE_IN - self.rendered, 0)

    @property
    def why(self) -> str:
        return "needed" if self.surprises and self.barren < self.patience else "sample"

    def learn(self, links: list[str], replies: dict[int, str], *, failed: bool = False) -> int:
        """Records the links and responses that one render added to the launch. Returns how many were new."""
        news = {key: url for key, url in replies.items() if key not in self.replies}
        self.replies = [*self.replies, *news][-_MOST_REMEMBERED:]
        if found := [*links, *news.values()]:
            self.fruitful += 1
            self.surprises += self.rendered > 0
            self.barren, self.example = 0, found[0][:500]
        elif not failed:
            self.barren += 1
        self.failing = self.failing + 1 if failed else 0
        self.rendered += 1
        return len(found)

"""How many of a template's pages get the browser. No clock and no database."""

from msgspec import Struct

FIRST_SAMPLE = 3
ONE_IN = 30  # pages that are rendered even so, in case the template's pages differ
PATIENCE_PER_FIND = 10
MOST_PATIENCE = 50
MOST_FAILURES = 3  # in a row, after which only one page in ONE_IN is tried
_MOST_REMEMBERED = 100


class Lessons(Struct, omit_defaults=True):
    section: str = ""
    first_sample: int = FIRST_SAMPLE  # one will do where pages of another section look the same
    pages: int = 0
    rendered: int = 0  # or tried
    fruitful: int = 0  # renders that found something which neither parsing nor an earlier render had
    surprises: int = 0  # those after the first render, which also finds what all the pages share
    barren: int = 0  # whole renders since the last fruitful one
    failing: int = 0  # failed renders in a row
    example: str | None = None  # of what was found
    replies: list[int] = []  # stand for a path and its content, so that a tracker is news only once

    @property
    def patience(self) -> int:
        """So many barren renders in a row, and the browser is spared."""
        return min(self.first_sample + PATIENCE_PER_FIND * self.surprises, MOST_PATIENCE)

    @property
    def wanted(self) -> int:
        """How many more renders are called for now."""
        # A failure says nothing of what the pages need, but each may take a minute.
        unsettled = self.patience - self.barren if self.failing < MOST_FAILURES else 0
        return max(unsettled, self.first_sample + self.pages // ONE_IN - self.rendered, 0)

    @property
    def why(self) -> str:
        return "needed" if self.surprises and self.barren < self.patience else "sample"

    def learn(self, links: list[str], replies: dict[int, str], *, failed: bool = False) -> int:
        """Takes what one render found that the launch did not know. Returns how much of it is news."""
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

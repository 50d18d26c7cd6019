"""Decides how many of the pages that share a template are rendered, and which of their controls are used."""

from collections.abc import Mapping

from msgspec import Struct

FIRST_SAMPLE = 3
ONE_IN = 30  # one page in this many is always rendered, in case the template's pages differ
PATIENCE_PER_FIND = 10
MOST_PATIENCE = 50
MOST_FAILURES = 3  # failed renders in a row, after which only one page in ONE_IN is tried
BARREN_USES = 2  # pages in a row on which a control gives nothing, after which it is left alone
_MOST_REMEMBERED = 100
_MOST_CONTROLS = 300


class TemplateStats(Struct, omit_defaults=True):
    section: str = ""
    first_sample: int = (
        FIRST_SAMPLE  # 1 for a variant: its pages differ from a template's only in section or traits
    )
    traits: int = 0
    pages: int = 0
    rendered: int = 0  # including failed renders
    fruitful: int = 0  # renders that found something which neither parsing nor an earlier render had
    surprises: int = 0  # fruitful renders after the first, which also finds what all pages share
    barren: int = 0  # successful renders since the last fruitful one
    failing: int = 0  # failed renders in a row
    example: str | None = None  # a URL that a render found
    replies: list[int] = []  # hashes of path and content, so that a tracker counts as new only once
    chances: dict[str, int] = {}  # by a control's key: on how many more pages it may give nothing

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

    @property
    def skipped_controls(self) -> frozenset[str]:
        """The keys of the controls not to use on the next page. Now and then all are used again."""
        if self.rendered % ONE_IN == 0:
            return frozenset()
        return frozenset(key for key, left in self.chances.items() if not left)

    def learn_controls(self, paid: Mapping[str, bool]) -> None:
        """Records, for each key that was tried on one page, whether it gave the launch something new."""
        for key, has_paid in paid.items():
            left = self.chances.pop(key, BARREN_USES)
            self.chances[key] = BARREN_USES + PATIENCE_PER_FIND if has_paid else max(left - 1, 0)
        self.chances = dict([*self.chances.items()][-_MOST_CONTROLS:])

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

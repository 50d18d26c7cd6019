"""What a reader sees in replay of ten sites on real libraries, and whether Hirsel says what is missing."""

import argparse
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from bench.readers.archive import MOST_URLS, accounts, crawl_by_default, replay_prefix
from bench.readers.browser import readings
from bench.readers.judgement import Judgement, judgement_of
from bench.readers.sites import EXHIBITS
from bench.readers.stage import Exhibit, Stage
from bench.support.goals import Figure, judge
from tests.support.web import Web

ROW = "{:16} {:>4} {:>6} {:>5}  {:9} {:10} {}"


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", metavar="SITE", help=f"some of: {', '.join(EXHIBITS)}")
    parser.add_argument("--render", choices=["never", "always"], help="in place of the default")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the crawl and each last screen")
    options = parser.parse_args()
    if unknown := sorted(set(options.sites) - set(EXHIBITS)):
        parser.error(f"no site is called {', '.join(unknown)}. There are: {', '.join(EXHIBITS)}")
    return options


def _judgements(exhibits: dict[str, Exhibit], folder: Path, render: str | None) -> list[Judgement]:
    with closing(Web()) as web:
        stages = {name: Stage(web.site(), exhibit) for name, exhibit in exhibits.items()}
        live = readings(stages, folder / "live")
        for name, reader in live.items():
            if len(reader.seen) != exhibits[name].things:
                counts = f"{len(reader.seen)} of its {exhibits[name].things} things"
                raise SystemExit(f"No figure: {name} showed {counts} live. {'; '.join(reader.troubles)}")
        seeds = [stage.seed for stage in stages.values()]
        crawl_by_default(folder, seeds, render)
    # The sites have stopped, so nothing from here on can come from them.
    said = accounts(folder, seeds)
    with replay_prefix(folder) as prefix:
        replayed = readings(stages, folder / "replay", prefix)

    print(ROW.format("site", "live", "replay", "URLs", "outcome", "QA", "judgement"))
    judgements = []
    for name, stage in stages.items():
        account, seen = said[stage.seed], live[name].seen
        again = seen & replayed[name].seen
        whole = again == seen and account.fetched <= MOST_URLS
        judgements.append(judgement := judgement_of(whole=whole, complains=account.complains))
        qa = "complains" if account.fails_qa else "clean"
        print(ROW.format(name, len(seen), len(again), account.fetched, account.outcome, qa, judgement))
    return judgements


def main() -> int:
    options = _options()
    exhibits = {name: EXHIBITS[name] for name in options.sites or EXHIBITS}
    with tempfile.TemporaryDirectory() as scratch:
        tally = Counter(_judgements(exhibits, options.keep or Path(scratch), options.render))
    return judge(
        Figure("sites whole", tally[Judgement.WHOLE], at_least=len(exhibits)),
        Figure("misses admitted", tally[Judgement.ADMITTED]),
        Figure("silent misses", tally[Judgement.SILENT], at_most=0),
        Figure("false alarms", tally[Judgement.FALSE_ALARM], at_most=0),
    )


if __name__ == "__main__":
    sys.exit(main())

"""Many sites in one crawl, which saves time and shows that a bad host harms no other."""

import pytest


class Cases(list):
    """Each is a generator: it builds sites, yields its seeds, and is sent what the crawl came to."""

    def __call__(self, case):
        self.append(case)
        return case

    def crawl(self, hirsel, web, subtests, **settings):
        started = {case.__name__: case(web) for case in self}
        seeds = {name: _as_list(next(case)) for name, case in started.items()}
        archive = hirsel.crawl([seed for each in seeds.values() for seed in each], **settings)
        reports = iter(hirsel.report()["seeds"])
        for name, case in started.items():
            archive.seeds = [next(reports) for _ in seeds[name]]
            archive.outcomes = [seed["outcome"] for seed in archive.seeds]
            with subtests.test(name), pytest.raises(StopIteration):
                case.send(archive)


def _as_list(seeds):
    return seeds if isinstance(seeds, list) else [seeds]

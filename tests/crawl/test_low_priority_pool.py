import os

from hirsel.agents.extractor.low_priority_pool import low_priority_pool


def test_only_the_spare_thread_gives_way():
    before = os.nice(0)
    with low_priority_pool() as thread:
        assert thread.submit(os.nice, 0).result() == min(before + 10, 19)
    assert os.nice(0) == before

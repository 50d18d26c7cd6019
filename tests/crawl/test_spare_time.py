import os

from hirsel.agents.extractor.low_priority_pool import spare_time


def test_only_the_spare_thread_gives_way():
    before = os.nice(0)
    with spare_time() as thread:
        assert thread.submit(os.nice, 0).result() == min(before + 10, 19)
    assert os.nice(0) == before

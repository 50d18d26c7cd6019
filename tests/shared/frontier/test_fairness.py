"""A huge job or host leaves the others their turns."""

from collections import Counter

from hirsel.shared.frontier.lease import offers
from hirsel.shared.frontier.record.robots_files import RobotsFile
from hirsel.shared.rules.politeness import LARGEST_BATCH


def hosts(count, name="big"):
    return [f"http://{name}{n}.test/" for n in range(count)]


def turn(frontier, room):
    """Lends no more than there is room for, as when every fetcher is busy."""

    def lend(tx):
        lender = offers.Lender(tx, 8)
        lender.lend(room)
        return lender.leases

    frontier.later += 0.01
    leases = frontier.claim(frontier.do(lend))
    for lease in leases:
        frontier.finish(lease, robots=RobotsFile() if lease.tasks[0].extra.robots_for else None)
    return [lease.launch.job_id for lease in leases]


def test_a_job_of_many_hosts_shares_the_fetchers(frontier):
    frontier.launch(*hosts(200), job="huge")
    frontier.launch(*hosts(20, "mid"), job="middling")
    frontier.launch("http://small.test/", job="small")
    first = Counter(turn(frontier, 9))
    assert first["small"] == 1
    assert first["huge"] >= 3 <= first["middling"]
    assert first.total() == 9
    assert "small" in turn(frontier, 9)


def test_a_host_that_a_huge_job_has_yet_to_reach_is_not_kept_from_a_small_one(frontier):
    frontier.launch(*hosts(200), job="huge")
    frontier.launch("http://big150.test/", job="small")
    assert [job for _ in range(4) for job in turn(frontier, 4)].count("small") == 2


def test_priority_comes_before_shares(frontier):
    frontier.launch(*hosts(20), job="urgent", priority=90)
    frontier.launch(*hosts(20, "other"), job="usual")
    assert turn(frontier, 5) == ["urgent"] * 5


def test_a_long_queue_takes_one_turn_at_a_time(frontier):
    frontier.launch(*(f"http://deep.test/{n}" for n in range(3 * LARGEST_BATCH)), *hosts(3), job="huge")
    frontier.launch("http://deep.test/one", job="small")
    served = [job for _ in range(11) for job in turn(frontier, 1)]
    assert served.count("small") == 2
    assert frontier.rows("SELECT DISTINCT host FROM origins WHERE state <> 'idle'") == [("deep.test",)]

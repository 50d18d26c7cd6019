"""Removing a block in batches. Nothing is fetched."""

import pytest

from hirsel.shared.base.errors import TransientError
from hirsel.shared.frontier import blocks
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.steer import new_blocks, removed_blocks
from hirsel.shared.frontier.steer.change_log import changes_of
from hirsel.shared.runtime.services import open_services
from tests.shared.frontier.steer.test_state import column, start

RULE = new_blocks.rule_from("a.test")
SKIPPED = "SELECT url FROM urls WHERE state = 'skipped'"


def test_a_removal_that_is_cut_short_stays_listed_and_can_be_finished(settings, monkeypatch):
    def cut_short(*arguments):
        yield next(new_blocks.matching(*arguments))
        raise TransientError("The database is down.")

    monkeypatch.setattr(new_blocks, "_AT_ONCE", 2)
    monkeypatch.setattr(removed_blocks, "AT_ONCE", 2)
    with open_services(settings) as services:
        launch = start(services, "job", [f"https://a.test/{number}" for number in range(5)])
        new_blocks.block_in_job(services.db, "job", RULE, "")
        with monkeypatch.context() as outage, pytest.raises(TransientError):
            outage.setattr(removed_blocks, "matching", cut_short)
            removed_blocks.unblock_in_job(services, "job", RULE)
        assert len(column(services, SKIPPED)) == 3
        with services.db.read() as tx:
            assert blocks.blocks_on(tx, launch.id) == ()
            assert [each.is_lifted for each in blocks.listed(tx, launch.id, with_lifted=True)] == [True]
            assert changes_of(tx, launch.id)[-1].detail.startswith("Began to remove")

        said = removed_blocks.unblock_in_job(services, "job", RULE)
        assert "3 URLs back in the queue" in said
        assert column(services, SKIPPED) == column(services, "SELECT id FROM blocks") == []
        with services.db.read() as tx:
            assert changes_of(tx, launch.id)[-1].detail == said


def test_a_launch_does_not_finish_between_the_batches_of_a_removal(settings):
    def state_once_judged():
        launches.finish_those_done(tx)
        return launches.get(tx, launch.id).state

    with open_services(settings) as services:
        launch = start(services, "job", ["https://a.test/"])
        new_blocks.block_in_job(services.db, "job", RULE, "")
        with services.db.write() as tx:
            tx.run("UPDATE origins SET state = 'idle'")
            tx.run("UPDATE captures SET to_index = FALSE")
            blocks.lift(tx, blocks.listed(tx, launch.id)[0].id)
            assert state_once_judged() == "running"
            tx.run("UPDATE blocks SET lifting_until = :now", now=tx.now)
            assert state_once_judged() == "finished"

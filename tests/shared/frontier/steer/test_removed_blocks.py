"""Removing a block in batches. Nothing is fetched."""

from hirsel.shared.frontier import blocks
from hirsel.shared.frontier.steer import new_blocks, removed_blocks
from hirsel.shared.frontier.steer.change_log import changes_of
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.services import open_services
from tests.shared.frontier.launch.kills import killed_after
from tests.shared.frontier.steer.test_state import column, start

RULE = new_blocks.rule_from("a.test")
SKIPPED = "SELECT url FROM urls WHERE state = 'skipped'"


def test_a_removal_that_is_cut_short_stays_listed_and_can_be_finished(settings, monkeypatch):
    with open_services(settings) as services:
        launch = start(services, "job", [f"https://a.test/{number}" for number in range(5)])
        new_blocks.block_in_job(services.db, "job", RULE, "")
        monkeypatch.setattr(batches, "AT_ONCE", 2)
        with killed_after(4):
            removed_blocks.unblock_in_job(services, "job", RULE)
        assert len(column(services, SKIPPED)) == 3
        with services.db.read() as tx:
            assert blocks.blocks_on(tx, launch.id) == ()
            assert [each.is_lifted for each in blocks.listed(tx, launch.id, with_lifted=True)] == [True]
            assert changes_of(tx, launch.id)[-1].detail.startswith("Began to remove")

        said = removed_blocks.unblock_in_job(services, "job", RULE)
        assert said.startswith("Removed the block")
        assert column(services, SKIPPED) == column(services, "SELECT id FROM blocks") == []
        with services.db.read() as tx:
            assert changes_of(tx, launch.id)[-1].detail.startswith(f"{said[:-1]}; 5 URLs back in the queue")

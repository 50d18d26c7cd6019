"""Joining an unfinished launch warns that the job has changed only if it has."""

from hirsel.shared.runtime.services import open_services


def test_an_upgrade_is_no_change_to_the_job(laptop, web):
    seeds = [web.site().url()]

    def warned(**settings):
        return laptop.run("crawl", laptop.job(seeds, **settings), "--detach").stderr

    warned()
    assert "has changed" not in warned()
    assert "has changed" in warned(delay=3)
    with open_services(laptop.settings) as services, services.db.write() as tx:
        tx.run("UPDATE launches SET fingerprint = :old", old="0" * 64)
    said = warned()
    assert "an earlier release began" in said and "has changed" not in said

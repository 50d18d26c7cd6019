"""Seeds that each add a rule to their job's."""

from hirsel.shared.frontier import seeds
from hirsel.shared.rules.job_model import AddedBlock, Scope, ScopeRule, Seed, SeedSettings

OF_THE_JOB = (ScopeRule(substring="/private/"), ScopeRule(regex=r".*\.zip"))


def seed(number, own):
    url, scope = f"http://site.test/{number}/", Scope(blocks=(*OF_THE_JOB, ScopeRule(substring=own)))
    return Seed(url=url, given=url, settings=SeedSettings(scope=scope))


def stored(frontier, launch, given):
    made = frontier.do(seeds.create, launch.id, given)
    loaded = frontier.do(seeds.load, [each.id for each in made])
    return [loaded[each.id] for each in made]


def test_each_seed_gets_its_own_settings_and_equal_ones_are_stored_once(frontier):
    launch = frontier.launch("http://site.test/")
    first = [seed(n, f'/own\t"é\\{n % 40}/') for n in range(50)]
    later = [seed(50, "/new/"), seed(51, '/own\t"é\\7/')]
    for given in (first, later, [seed(52, "/new/")]):
        assert [each.settings for each in stored(frontier, launch, given)] == [s.settings for s in given]
    assert frontier.rows("SELECT count(*), count(DISTINCT settings) FROM profiles") == [(44, 44)]


def test_seeds_share_their_jobs_rules_and_keep_their_own(frontier):
    one, other = stored(frontier, frontier.launch("http://site.test/"), [seed(1, "/a/"), seed(2, "/b/")])
    assert one.settings.scope.blocks[0] is other.settings.scope.blocks[0]
    for url, rules in {"private/": ["blocks[0]"] * 2, "a/": ["blocks[2]", None]}.items():
        refusals = [each.scope(()).blocked(f"http://site.test/{url}") for each in (one, other)]
        assert [refusal and refusal.rule for refusal in refusals] == rules
    # Equal in every field, but only an added block takes a site with and without www as one.
    assert one.scope((AddedBlock(domain="www.site.test"),)).blocked("http://site.test/")
    assert not one.scope((ScopeRule(domain="www.site.test"),)).blocked("http://site.test/")

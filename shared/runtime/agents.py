"""Every agent, with the queues that it reads and writes, in the order in which work flows through them.

`hirsel agent`, `hirsel node`, a crawl on one machine and the console all read this table. To add to it, see
"A new agent" in doc/architecture.md.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from hirsel.shared.runtime import messages as m


class AgentSpec(NamedTuple):
    module: str  # holds `run(services, stop)`; a name, so that a process imports only the agents it runs
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    # For `hirsel node GROUP`. An agent with none belongs to the server, which starts it.
    group: Literal["crawling", "browser", "preservation"] | None = "crawling"


_CAPTURES = (m.SPIDER_LINK, m.CAPTURES_TO_EXTRACT, m.URIS_TO_INDEX)

AGENTS = {
    "receiver": AgentSpec(
        "hirsel.agents.receiver", [m.URIS_TO_RENDER, m.URIS_TO_CRAWL, m.CRAWL_REQUESTS], [m.CRAWL_REPLIES]
    ),
    "rate-limiter": AgentSpec("hirsel.agents.rate_limiter", [], [m.LEASES_TO_FETCH, m.LEASES_TO_RENDER]),
    "crawl-fetcher": AgentSpec("hirsel.agents.crawl_fetcher", [m.LEASES_TO_FETCH], _CAPTURES),
    "render": AgentSpec("hirsel.agents.render", [m.LEASES_TO_RENDER], _CAPTURES, "browser"),
    "spider": AgentSpec(
        "hirsel.agents.spider.agent", [m.SPIDER_LINK], [m.CRAWLED_ITEMS, m.CAPTURES_TO_EXTRACT]
    ),
    "extractor": AgentSpec("hirsel.agents.extractor.agent", [m.CAPTURES_TO_EXTRACT]),
    "indexer": AgentSpec("hirsel.agents.indexer.agent", [m.URIS_TO_INDEX], [m.DOCUMENTS_TO_CATALOGUE]),
    "cataloguer": AgentSpec("hirsel.agents.cataloguer.agent", [m.DOCUMENTS_TO_CATALOGUE]),
    "checker": AgentSpec("hirsel.agents.checker", [m.URIS_TO_CHECK]),
    "packager": AgentSpec(
        "hirsel.agents.packager.agent", [m.CHECKPOINTS_TO_PACKAGE], [m.PACKAGE_TO_SIP], "preservation"
    ),
    "sip-generator": AgentSpec(
        "hirsel.agents.sip_generator.agent", [m.PACKAGE_TO_SIP], [m.SIPS_TO_SUBMIT], "preservation"
    ),
    "submitter": AgentSpec(
        "hirsel.agents.submitter", [m.SIPS_TO_SUBMIT], [m.GENERATE_CDX_FOR_SIP], "preservation"
    ),
    "cdx-generator": AgentSpec(
        "hirsel.agents.cdx_generator", [m.GENERATE_CDX_FOR_SIP], [m.SUBMISSION_TO_VERIFY], "preservation"
    ),
    "verifier": AgentSpec(
        "hirsel.agents.verifier", [m.SUBMISSION_TO_VERIFY], [m.CHECK_UPDATED_ACCESS_CDX], "preservation"
    ),
    "cdx-merger": AgentSpec("hirsel.agents.cdx_merger", group="preservation"),
    "merge-checker": AgentSpec(
        "hirsel.agents.merge_checker", [m.CHECK_UPDATED_ACCESS_CDX], [], "preservation"
    ),
    "watchdog": AgentSpec("hirsel.agents.watchdog"),
    "search-indexer": AgentSpec("hirsel.agents.search_indexer", group=None),
}
GROUPS = {
    group: [name for name, agent in AGENTS.items() if agent.group == group]
    for group in dict.fromkeys(str(agent.group) for agent in AGENTS.values() if agent.group)
}
OF_THE_SERVER = [name for name, agent in AGENTS.items() if agent.group is None]

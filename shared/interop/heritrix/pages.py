"""Hirsel's launches, described in the terms of Heritrix's engine and job pages."""

from collections.abc import Sequence
from typing import Any

from hirsel.shared.base.version import VERSION
from hirsel.shared.frontier import tallies
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.interop.heritrix.memory import heap_report
from hirsel.shared.runtime.db.database import Tx

_ACTIONS = {"RUNNING": ["pause", "terminate"], "PAUSED": ["unpause", "terminate"]}


def engine_page(launches: Sequence[Launch]) -> dict[str, Any]:
    jobs = [{"shortName": each.job_id, "key": each.job_id, **_state([each])} for each in launches]
    return {"heritrixVersion": f"Hirsel {VERSION}", "heapReport": heap_report(), "jobs": jobs}


def job_page(tx: Tx, name: str, launches: Sequence[Launch]) -> dict[str, Any]:
    """Heritrix's job page, with the figures of these launches summed."""
    ids, state = [launch.id for launch in launches], _state(launches)
    waiting, sizes = tallies.waiting_in(tx, ids), _sizes(tx, ids)
    queues = dict(tx.all("SELECT state, count(*) FROM origins WHERE launch_id IN :ids GROUP BY 1", ids=ids))
    began = min((each.started_at for each in launches), default=tx.now)
    seconds = max((each.ended_at or tx.now for each in launches), default=tx.now) - began
    return {
        "shortName": name,
        **state,
        "availableActions": _ACTIONS.get(state["crawlControllerState"], []),
        "launchCount": sum(launch.number for launch in launches),
        "heapReport": heap_report(),
        "uriTotalsReport": {
            "downloadedUriCount": sizes["totalCount"],
            "queuedUriCount": waiting["queued"],
            "totalUriCount": sizes["totalCount"] + waiting["queued"],
            "futureUriCount": waiting["deferred"],
        },
        "sizeTotalsReport": sizes,
        "rateReport": {
            "averageDocsPerSecond": round(sizes["totalCount"] / max(seconds, 1), 2),
            "averageKiBPerSec": round(sizes["total"] / 1024 / max(seconds, 1)),
        },
        "elapsedReport": {"elapsedMilliseconds": round(seconds * 1000)},
        "frontierReport": {
            "totalQueues": sum(queues.values()),
            "readyQueues": queues.get("ready", 0),
            "snoozedQueues": sum(queues.get(each, 0) for each in ("snoozed", "crowded")),
            "inactiveQueues": sum(queues.get(each, 0) for each in ("unclaimed", "paused")),
            "exhaustedQueues": queues.get("idle", 0),
        },
    }


def _state(launches: Sequence[Launch]) -> dict[str, str]:
    going = {launch.state for launch in launches if launch.ended_at is None}
    if going:
        state = "RUNNING" if "running" in going else "STOPPING" if going == {"cancelled"} else "PAUSED"
        description = f"Active: {state}"
    elif launches:
        is_aborted = all(launch.state == "cancelled" for launch in launches)
        state, description = "FINISHED", f"Finished: {'ABORTED' if is_aborted else 'FINISHED'}"
    else:
        state, description = "NASCENT", "Ready"
    return {"crawlControllerState": state, "statusDescription": description}


def _sizes(tx: Tx, ids: list[int]) -> dict[str, int]:
    rows = tx.all(
        """SELECT CASE WHEN original_id IS NULL THEN 'novel' WHEN status = 304 THEN 'notModified'
                       ELSE 'dupByHash' END AS novelty, count(*) AS records, sum(size) AS bytes
           FROM captures WHERE launch_id IN :ids AND warc_id IS NOT NULL GROUP BY novelty""",
        ids=ids,
    )
    kinds = ("novel", "dupByHash", "notModified", "total")
    sizes = {kind + suffix: 0 for kind in kinds for suffix in ("", "Count")}
    for row in rows:
        for kind in (row.novelty, "total"):
            sizes[kind] += int(row.bytes or 0)
            sizes[f"{kind}Count"] += row.records
    return sizes | {"warcNovelUrls": sizes["novelCount"], "warcNovelContentBytes": sizes["novel"]}

"""The stages of a package, in order, and who works on each."""

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.agents import AGENTS

CHECKPOINT = "checkpoint"
PACKAGING = "packaging"
SIP = "sip"
SUBMISSION = "submission"
CDX = "cdx"
VERIFICATION = "verification"
MERGING = "merging"
DONE = "done"
STAGES = (CHECKPOINT, PACKAGING, SIP, SUBMISSION, CDX, VERIFICATION, MERGING, DONE)
AGENT_AT = {
    CHECKPOINT: "packager",
    PACKAGING: "packager",
    SIP: "sip-generator",
    SUBMISSION: "submitter",
    CDX: "cdx-generator",
    VERIFICATION: "verifier",
    MERGING: "merge-checker",
}


class Awaited(TransientError):
    """The next move is someone else's, such as an outside repository's, and may take days."""


def after(stage: str) -> str:
    return STAGES[STAGES.index(stage) + 1]


def queue_at(stage: str) -> str:
    return AGENTS[AGENT_AT[stage]].reads[0]

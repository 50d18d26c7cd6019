"""The stages of a package, in order, and who works on each."""

from typing import NamedTuple

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime import messages

CHECKPOINT = "checkpoint"
PACKAGING = "packaging"
SIP = "sip"
SUBMISSION = "submission"
CDX = "cdx"
VERIFICATION = "verification"
MERGING = "merging"
DONE = "done"
STAGES = (CHECKPOINT, PACKAGING, SIP, SUBMISSION, CDX, VERIFICATION, MERGING, DONE)


class Duty(NamedTuple):
    agent: str
    queue: str
    step: str  # a module of this package, and its function


DUTIES = {
    CHECKPOINT: Duty("packager", messages.CHECKPOINTS_TO_PACKAGE, "checkpoints.cut"),
    PACKAGING: Duty("packager", messages.CHECKPOINTS_TO_PACKAGE, "package_files.pack"),
    SIP: Duty("sip-generator", messages.PACKAGE_TO_SIP, "sips.generate"),
    SUBMISSION: Duty("submitter", messages.SIPS_TO_SUBMIT, "submission.submit"),
    CDX: Duty("cdx-generator", messages.GENERATE_CDX_FOR_SIP, "indexes.generate"),
    VERIFICATION: Duty("verifier", messages.SUBMISSION_TO_VERIFY, "verification.verify"),
    MERGING: Duty("merge-checker", messages.CHECK_UPDATED_ACCESS_CDX, "access_indexes.check_merged"),
}


class Awaited(TransientError):
    """The next move is someone else's, such as an outside repository's, and may take days."""


def after(stage: str) -> str:
    return STAGES[STAGES.index(stage) + 1]


def of_agent(agent: str) -> list[str]:
    return [stage for stage, duty in DUTIES.items() if duty.agent == agent]

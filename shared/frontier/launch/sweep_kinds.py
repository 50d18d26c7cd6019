"""Every kind of sweep. Their tags and fields are stored, so a rename needs a migration."""

import msgspec

from hirsel.shared.frontier.admit.branches import FamilyRemoval, PageRereading
from hirsel.shared.frontier.launch.new_launches import SeedQueueing
from hirsel.shared.frontier.launch.stops import LaunchStop, OriginWaking, QueueClearing
from hirsel.shared.frontier.record.failures import QueueFailure
from hirsel.shared.frontier.steer.before_login import LoginRefetch
from hirsel.shared.frontier.steer.budgets import BudgetRaise
from hirsel.shared.frontier.steer.closed_branches import BranchReopening
from hirsel.shared.frontier.steer.new_seeds import SeedAddition
from hirsel.shared.frontier.steer.removed_blocks import BlockRemoval
from hirsel.shared.frontier.steer.restarts import Requeue
from hirsel.shared.frontier.steer.retries import FailureRetry
from hirsel.shared.frontier.steer.seed_settings import SettingsChange
from hirsel.shared.frontier.sweeps import Sweep

_decode = msgspec.json.Decoder(
    BlockRemoval
    | BranchReopening
    | BudgetRaise
    | FailureRetry
    | FamilyRemoval
    | LaunchStop
    | LoginRefetch
    | OriginWaking
    | PageRereading
    | QueueClearing
    | QueueFailure
    | Requeue
    | SeedAddition
    | SeedQueueing
    | SettingsChange
).decode


def read_sweep(stored: str) -> Sweep:
    sweep: Sweep = _decode(stored)
    return sweep

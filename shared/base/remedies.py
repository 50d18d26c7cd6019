"""What a user can do about a fault, as a value, and the command line's words for it.

The text of a `Remark` is read by everyone, so it names no command, option, variable or key of a job file. Those
belong in the tables here. The console has its own words, links and buttons, in `hirsel/console/parts/remedies.js`.
"""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto


class Action(StrEnum):
    # After a seed's verdict
    RETRY = auto()
    RETRY_WITH_ROOM = auto()
    CHECK_DISK = auto()
    RAISE_LIMIT = auto()
    RAISE_FILE_SIZE = auto()
    RAISE_RENDER_TIME = auto()
    ADD_SEEDS = auto()
    REQUEUE = auto()
    MEND_SPIDER = auto()
    USE_BROWSER = auto()
    PATCH = auto()
    USE_BEHAVIOUR = auto()
    GIVE_LOGIN = auto()
    PASS_WALL = auto()
    MEND_LOGIN = auto()
    WIDEN_SCOPE = auto()
    DROP_BLOCK = auto()
    SIMPLIFY_PATTERN = auto()
    IGNORE_ROBOTS = auto()
    COMPARE_WITH_LIVE = auto()
    SEE_VIEWS = auto()
    SEE_TRAPS = auto()
    ALLOW_ADDRESS = auto()
    # After a refusal, or in an explanation
    LIST_JOBS = auto()
    LIST_SEEDS = auto()
    LIST_BLOCKS = auto()
    LIST_TRAPS = auto()
    LIST_LIMITS = auto()
    LIST_PACKAGES = auto()
    LIST_TOKENS = auto()
    ASK_WHY = auto()
    CANCEL_FIRST = auto()
    PRESERVE_FIRST = auto()
    START_PRESERVING = auto()
    RETRY_SEED = auto()
    RETRY_LOGIN = auto()
    REOPEN_TRAP = auto()
    REOPEN_VIEWS = auto()
    LEAVE_GROUP = auto()
    GIVE_TOTAL = auto()
    GIVE_REASON = auto()
    NAME_BLOCK = auto()
    WITHHOLD = auto()
    READ_LOG = auto()
    CHANGE_JOB = auto()
    # For whoever runs the server
    ACCEPT_LOSSES = auto()
    START_STORE_AFRESH = auto()
    ALLOW_PRIVATE = auto()
    INSTALL_PYWB = auto()
    SERVE_RECORDS = auto()
    RENEW_HDFS_TOKEN = auto()
    SET_SETTING = auto()
    CHECK_SETTING = auto()


_CLAUSES = {
    Action.RETRY: "run `hirsel job retry` when they can be had",
    Action.RETRY_WITH_ROOM: "make room, and run `hirsel job retry`",
    Action.CHECK_DISK: "check the disk, and run `hirsel job retry`",
    Action.RAISE_LIMIT: "raise {subject} to go on",
    Action.RAISE_FILE_SIZE: "raise max_size, and crawl again",
    Action.RAISE_RENDER_TIME: "crawl again, with a longer render_timeout",
    Action.ADD_SEEDS: "add the rest as seeds, if they have addresses of their own",
    Action.REQUEUE: "see `hirsel peek --parked`, and requeue",
    Action.MEND_SPIDER: "mend it, and requeue what is parked",
    Action.USE_BROWSER: "crawl again with a browser",
    Action.PATCH: "run `hirsel qa --patch` to fetch what replay lacks",
    Action.USE_BEHAVIOUR: "if it only reads, use it in a behavior script, and crawl again",
    Action.GIVE_LOGIN: "give the seed a login, and crawl again",
    Action.PASS_WALL: "see what that page asks for, and give the seed a login or a cookie_file",
    Action.MEND_LOGIN: (
        "see the seed's login_url, login_test, trusted_certificates and captcha_solver_id, or `hirsel login set`"
    ),
    Action.WIDEN_SCOPE: "set scope to host, or to page if this page is all that you want",
    Action.DROP_BLOCK: "crawl again without it, or put it in the job's blocks if it is meant",
    Action.SIMPLIFY_PATTERN: "write it more simply, and crawl again",
    Action.IGNORE_ROBOTS: "set ignore_robots if you may, and crawl again",
    Action.COMPARE_WITH_LIVE: "see whether the live site shows them, and if so crawl again",
    Action.SEE_VIEWS: "see `hirsel job branches`",
    Action.SEE_TRAPS: "see `hirsel job branches`, and run `hirsel job reopen` if real pages lie there",
    Action.ALLOW_ADDRESS: (
        "see the job's allow_private and trusted_certificates, or for a saved policy HIRSEL_API_ALLOW_PRIVATE"
    ),
}
_SENTENCES = {
    Action.LIST_JOBS: "`hirsel job list` shows the jobs.",
    Action.LIST_SEEDS: "`hirsel report` lists them.",
    Action.LIST_BLOCKS: "`hirsel block list` shows them.",
    Action.LIST_TRAPS: "`hirsel job branches` lists them.",
    Action.LIST_LIMITS: "`hirsel limit list` shows the limits.",
    Action.LIST_PACKAGES: "`hirsel preserve --status` lists them.",
    Action.LIST_TOKENS: "`hirsel token list` shows them.",
    Action.ASK_WHY: "`hirsel why` says what became of it.",
    Action.CANCEL_FIRST: "First run: hirsel job cancel {job}",
    Action.PRESERVE_FIRST: "First run: hirsel preserve {job}",
    Action.START_PRESERVING: "If no agents are running, run `hirsel preserve`.",
    Action.RETRY_SEED: "`hirsel job retry` tries a failed one again.",
    Action.RETRY_LOGIN: "Once the cause has passed, run: hirsel job retry {job}",
    Action.REOPEN_TRAP: "If that is no trap, run: hirsel job reopen {job} {quoted}",
    Action.REOPEN_VIEWS: "If you want those too, run: hirsel job reopen {job} {quoted}",
    Action.LEAVE_GROUP: "Set that one, or first take it out: hirsel limit remove --group {quoted} HOST",
    Action.GIVE_TOTAL: "Give the new total; --launch raises job_limits.",
    Action.GIVE_REASON: "Give one with --reason.",
    Action.NAME_BLOCK: "Give a host, the start of a URL, --substring or --regex.",
    Action.WITHHOLD: "Crawl again, or withhold that capture with `hirsel access`.",
    Action.CHANGE_JOB: "That is set by {subject}.",
    Action.READ_LOG: "Failures and refusals are in {subject}.",
    Action.ACCEPT_LOSSES: "To go on without it, give --accept-losses.",
    Action.START_STORE_AFRESH: "To start again in this one, give --accept-losses.",
    Action.ALLOW_PRIVATE: (
        "To allow it, start the server with HIRSEL_API_ALLOW_PRIVATE={subject}"
        " or `hirsel serve --allow-private {subject}`."
    ),
    Action.INSTALL_PYWB: "Run `make replay` once, or set HIRSEL_PYWB.",
    Action.SERVE_RECORDS: "Run `hirsel serve --no-agents` there.",
    Action.RENEW_HDFS_TOKEN: "Run kinit as its owner, or set a new HIRSEL_HDFS_TOKEN.",
    Action.SET_SETTING: "Set {subject}.",
    Action.CHECK_SETTING: "Check {subject}.",
}


@dataclass(frozen=True, slots=True)
class Remedy:
    """`subject` is what the action is about, such as a closed branch or a setting's name."""

    action: Action
    subject: str = ""
    job: str = ""

    def __str__(self) -> str:
        words = _CLAUSES.get(self.action) or _SENTENCES[self.action]
        return words.format(subject=self.subject, quoted=shlex.quote(self.subject), job=shlex.quote(self.job))


@dataclass(frozen=True, slots=True)
class Remark:
    """Something that Hirsel tells a user. As a string it is in the command line's words."""

    text: str
    remedy: Remedy | None = None

    def __str__(self) -> str:
        if self.remedy is None:
            return self.text
        if self.remedy.action in _CLAUSES:
            return f"{self.text.rstrip('.')}: {self.remedy}"
        return f"{self.text.rstrip('.')}. {self.remedy}" if self.text else str(self.remedy)


def in_one_line(remarks: Iterable[Remark]) -> str | None:
    return "; ".join(map(str, remarks)) or None

"""What supervisord runs on one node of a cluster."""

import shlex
from collections.abc import Mapping, Sequence

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.agents import AGENTS, GROUPS

SERVER = "server"
USUAL_COPIES = {"crawl-fetcher": 2, "extractor": 2}
MOST_COPIES = 64

_HEAD = """\
; Runs the agents: `supervisord -c supervisord.conf`, with `hirsel` on PATH. `hirsel node --print` wrote it.
; Set HIRSEL_AMQP_URL, HIRSEL_DATABASE_URL and HIRSEL_SECRET_KEY first; the agents inherit them.
; The socket, the pid file and the agents' output stay with the folder that it is started from.

[supervisord]
nodaemon = true
logfile = /dev/null
logfile_maxbytes = 0
pidfile = supervisord.pid

[unix_http_server]
file = supervisor.sock

[rpcinterface:supervisor]
supervisor.rpcinterface_factory = supervisor.rpcinterface:make_main_rpcinterface

[supervisorctl]
serverurl = unix://supervisor.sock
"""


def programs_named(words: Sequence[str]) -> dict[str, int]:
    """The number of processes for each agent. An explicit count wins, before or after the agent's group."""
    programs: dict[str, int] = {}
    for word in words or GROUPS:
        name, counted, count = word.replace("_", "-").partition("=")
        if name not in (*GROUPS, *AGENTS, SERVER):
            raise InputError(
                f"{name!r} is neither a group ({', '.join(GROUPS)}, {SERVER}) nor an agent ({', '.join(AGENTS)})."
            )
        if not counted:
            for each in GROUPS.get(name, [name]):
                programs.setdefault(each, USUAL_COPIES.get(each, 1))
        elif name in AGENTS and count in map(str, range(MOST_COPIES + 1)):
            programs[name] = int(count)
        else:
            raise InputError(f"{word!r}: only an agent takes a count, from 0 to {MOST_COPIES}.")
    if not any(programs.values()):
        raise InputError("That leaves nothing to run.")
    return {name: copies for name, copies in programs.items() if copies}


def configuration(programs: Mapping[str, int], server_options: Sequence[str], *, log_files: bool) -> str:
    sections = [_HEAD]
    for name, copies in programs.items():
        words = ["serve", "--no-agents", *server_options] if name == SERVER else ["agent", name]
        numbered = "%(program_name)s-%(process_num)d" if copies > 1 else "%(program_name)s"
        options: dict[str, object] = {
            "command": shlex.join(["hirsel", *words]).replace("%", "%%"),
            "autorestart": "true",
            "startretries": 1000,
            "redirect_stderr": "true",
            "stdout_logfile": f"hirsel-{numbered}.log" if log_files else "/dev/stdout",
        }
        if not log_files:
            options["stdout_logfile_maxbytes"] = 0  # a pipe cannot be rotated
        if copies > 1:
            options |= {"numprocs": copies, "process_name": numbered}
        sections.append(f"[program:{name}]\n" + "".join(f"{key} = {options[key]}\n" for key in options))
    return "\n".join(sections)

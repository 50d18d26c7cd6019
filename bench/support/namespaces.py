"""Machines made of Linux namespaces, on a network that exists only inside one more. It needs root."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support import services

NETWORK = "198.18"  # set aside for benchmarks
HUB = f"{NETWORK}.0.1"
# The end of the first process in a PID namespace ends all the others, so nothing is ever left running.
_UNSHARE = ("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
_INSIDE = "BENCH_IS_ISOLATED"


def libfaketime() -> Path | None:
    return next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"), None)


def lacking() -> str | None:
    if not (
        libfaketime() and shutil.which("ip") and services.RabbitMQ.program() and services.PostgreSQL.program()
    ):
        return "First run: apt-get install libfaketime iproute2 rabbitmq-server postgresql"
    if os.geteuid() or subprocess.run([*_UNSHARE, "--time", "true"], check=False).returncode:
        return "This needs root, and a kernel that lets it make namespaces."
    return None


def isolate() -> None:
    """Starts this program again where it has no network, and returns there."""
    if not (os.environ.get(_INSIDE) and os.getpid() == 1):
        if reason := lacking():
            raise SystemExit(reason)
        os.execvpe("unshare", [*_UNSHARE, sys.executable, *sys.orig_argv[1:]], os.environ | {_INSIDE: "1"})


def _ip(*commands: str, inside: str | None = None) -> None:
    where = ["-netns", inside] if inside else []
    subprocess.run(["ip", *where, "-batch", "-"], input="\n".join(commands), text=True, check=True)


def make_hub(addresses: Sequence[str]) -> None:
    subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)  # where `ip netns` keeps its names
    _ip(
        "link set lo up",
        "link add name hub address 02:00:00:00:00:01 type bridge",
        *(f"address add {address}/16 dev hub" for address in (HUB, *addresses)),
        "link set hub up",
    )


class _Broker(services.RabbitMQ):
    def _spawn(self, command: list[Any], **options: Any) -> Any:
        if command != ["epmd"]:
            with (self.folder / "rabbitmq.conf").open("a") as configuration:
                print(f"listeners.tcp.2 = {HUB}:{self.ports[0]}", file=configuration)
        return super()._spawn(command, **options)


class _Database(services.PostgreSQL):
    def _spawn(self, command: list[Any], **options: Any) -> Any:
        with (self.folder / "data" / "pg_hba.conf").open("a") as rules:
            print(f"host all all {NETWORK}.0.0/16 trust", file=rules)
        return super()._spawn([*command, f"--listen_addresses=127.0.0.1,{HUB}"], **options)


@contextmanager
def broker_and_database() -> Iterator[dict[str, str]]:
    """On the hub. Gives the settings that name them."""
    with ExitStack() as stack:
        folder = services.new_folder()
        stack.callback(services.stop_all, folder)
        servers = {
            "HIRSEL_AMQP_URL": _Broker(folder),
            "HIRSEL_DATABASE_URL": _Database(folder, as_deployed=True),
        }
        yield {
            name: stack.enter_context(server.start().fresh()).replace("127.0.0.1", HUB)
            for name, server in servers.items()
        }


@dataclass(frozen=True)
class Host:
    number: int
    disks: Path  # has a folder for each host. On a host, its own folder is mounted over this one
    skew: float = 0  # seconds that its clock is ahead, to within one

    @property
    def name(self) -> str:
        return f"node-{self.number}"

    @property
    def address(self) -> str:
        return f"{NETWORK}.1.{self.number}"

    @property
    def disk(self) -> Path:
        return self.disks / self.name

    def plug_in(self) -> None:
        self.disk.mkdir(parents=True)
        _ip(
            f"netns add {self.name}",
            f"link add name {self.name} type veth peer name eth0 netns {self.name}",
            f"link set {self.name} master hub up",
        )
        _ip("link set lo up", f"address add {self.address}/16 dev eth0", "link set eth0 up", inside=self.name)

    def command(self, *words: object) -> list[str]:
        """One that runs these words on the host."""
        # libfaketime 0.9.10 reads a sleep's monotonic deadline as a time of day, so both clocks must read alike.
        gap = time.time() - time.monotonic()
        monotonic = round(gap + self.skew)
        clock = (
            f"LD_PRELOAD={libfaketime()}",
            f"FAKETIME={monotonic - gap:+.6f}",
            "FAKETIME_DONT_FAKE_MONOTONIC=1",
        )
        script = 'mount --bind "$1" "$2" && cd "$2" && echo "$0" >/proc/sys/kernel/hostname && shift 2 && exec "$@"'
        return [
            *("nsenter", f"--net=/run/netns/{self.name}"),
            *("unshare", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"),
            *("--time", "--monotonic", str(monotonic)),
            *("sh", "-c", script, self.name, str(self.disk), str(self.disks)),
            *("env", *clock, *map(str, words)),
        ]

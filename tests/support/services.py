"""Private RabbitMQ and PostgreSQL servers on free loopback ports.

`python -m tests.support.services COMMAND...` runs a command against a fresh pair.
TEST_RABBITMQ_BIN names the folder of another RabbitMQ and its Erlang.
"""

import base64
import fcntl
import http.client
import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.ports import free_ports

USER, PASSWORD = "hirsel", "fold-secret"
BOOT_TIMEOUT = 280


def new_folder():
    """Outside pytest's folders, which PostgreSQL's own user may not enter."""
    folder = Path(tempfile.mkdtemp(prefix="hirsel-services-"))
    folder.chmod(0o755)
    return folder


def _running(pid):
    with suppress(ChildProcessError):  # another test process started it
        os.waitpid(pid, os.WNOHANG)
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Server:
    """All that is known of a server is kept in its folder, so any process can use or stop it."""

    package: str
    stop_signal: int

    def __init__(self, parent: Path) -> None:
        self.folder = parent / self.package
        self._pids = self.folder / "pids"

    @property
    def ports(self):
        return json.loads((self.folder / "ports").read_text())

    def start(self):
        """Start it unless it is running. After `stop`, it comes back with the same ports and data."""
        self.folder.mkdir(exist_ok=True)
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self._pids.exists():
                if not (self.folder / "ports").exists():
                    (self.folder / "ports").write_text(json.dumps(free_ports(4)))
                try:
                    self._wait_for(self._launch())
                except BaseException:
                    self.stop()
                    raise
        return self

    def stop(self):
        if not self._pids.exists():
            return
        for pid in map(int, reversed(self._pids.read_text().split())):
            with suppress(ProcessLookupError):
                os.kill(pid, self.stop_signal)
            while _running(pid):
                time.sleep(0.05)
        self._pids.unlink()

    def _spawn(self, command: list, **options):
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options
            )
        with self._pids.open("a") as pids:
            print(process.pid, file=pids)
        return process

    def _wait_for(self, process):
        deadline = time.monotonic() + BOOT_TIMEOUT
        while not self._answers():
            if process.poll() is not None or time.monotonic() > deadline:
                log = (self.folder / "log").read_text(errors="replace")
                raise RuntimeError(f"{self.package} did not start:\n{log[-3000:]}")
            time.sleep(0.1)


class RabbitMQ(Server):
    package = "rabbitmq-server"
    stop_signal = signal.SIGKILL

    @staticmethod
    def _search_path():
        # Debian's command on the PATH is a wrapper that switches to the system's own instance.
        return f"{os.environ.get('TEST_RABBITMQ_BIN', '/usr/lib/rabbitmq/bin')}:{os.environ['PATH']}"

    @classmethod
    def program(cls):
        return shutil.which("rabbitmq-server", path=cls._search_path())

    @contextmanager
    def fresh(self):
        """The URL of a new virtual host."""
        name = uuid.uuid4().hex
        self.api("PUT", f"vhosts/{name}")
        self.api("PUT", f"permissions/{name}/{USER}", {"configure": ".*", "write": ".*", "read": ".*"})
        try:
            yield f"amqp://{USER}:{PASSWORD}@127.0.0.1:{self.ports[0]}/{name}"
        finally:
            with suppress(OSError):  # a test may have stopped the server
                self.api("DELETE", f"vhosts/{name}")

    def api(self, method, path, body=None):
        """Call the management API."""
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        with closing(http.client.HTTPConnection("127.0.0.1", self.ports[1], timeout=60)) as connection:
            connection.request(method, f"/api/{path}", body and json.dumps(body), headers)
            reply = connection.getresponse()
            text = reply.read()
        if reply.status >= 400:
            raise OSError(f"{method} {path}: {reply.status} {text!r}")
        return json.loads(text or "null")

    def _launch(self):
        amqp, management, distribution, epmd = self.ports
        (self.folder / "plugins").write_text("[rabbitmq_management].")
        (self.folder / "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = 127.0.0.1:{amqp}\n"
            f"management.tcp.ip = 127.0.0.1\nmanagement.tcp.port = {management}\n"
            "management_agent.disable_metrics_collector = true\n"
            f"default_user = {USER}\ndefault_pass = {PASSWORD}\n"
            "log.console.level = warning\n"
        )
        environment = {
            "PATH": self._search_path(),
            "LANG": "C.UTF-8",
            "HOME": str(self.folder),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(epmd),
            "ERL_AFLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            "RABBITMQ_ALLOW_INPUT": "1",  # makes the script exec the server, so that we have its pid
            "RABBITMQ_NODENAME": f"hirsel{amqp}@localhost",
            "RABBITMQ_DIST_PORT": str(distribution),
            "RABBITMQ_CONF_ENV_FILE": str(self.folder / "none"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(self.folder / "none.config"),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(self.folder / "data"),
            "RABBITMQ_LOG_BASE": str(self.folder),
            "RABBITMQ_LOGS": "-",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "+Bi +sbwt none +sbwtdcpu none +sbwtdio none +stbt u",
        }
        self._spawn(["epmd"], env=environment)
        return self._spawn([self.program(), "-noinput"], env=environment)

    def _answers(self):
        try:
            socket.create_connection(("127.0.0.1", self.ports[0]), timeout=1).close()
            return bool(self.api("GET", "whoami"))
        except OSError:
            return False


class PostgreSQL(Server):
    package = "postgresql"
    stop_signal = signal.SIGQUIT

    def __init__(self, parent: Path, as_deployed: bool = False) -> None:
        """`as_deployed` syncs to disk and has the buffers that the manual asks for, so that it can be measured."""
        super().__init__(parent)
        quarter_of_memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4
        self._tuning = f"--shared_buffers={quarter_of_memory >> 20}MB" if as_deployed else "--fsync=off"

    @staticmethod
    def program():
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
        return str(debian[-1]) if debian else shutil.which("postgres")

    @contextmanager
    def fresh(self):
        """The URL of a new database."""
        import psycopg

        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name}")
        try:
            yield self._url(name)
        finally:
            with suppress(psycopg.OperationalError):  # a test may have stopped the server
                self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _url(self, database):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.ports[0]}/{database}"

    def _execute(self, statement):
        import psycopg

        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _launch(self):
        data, account = self.folder / "data", {}
        if os.geteuid() == 0:  # it refuses to run as root
            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        if not data.exists():
            initdb = Path(self.program()).with_name("initdb")
            options = ["--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C", f"--username={USER}"]
            subprocess.run(
                [initdb, *options, data], cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **account
            )
        options = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--max_connections=300"]
        options += [f"--port={self.ports[0]}", self._tuning]
        return self._spawn([self.program(), "-D", data, *options], **account)

    def _answers(self):
        import psycopg

        try:
            self._execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True


def stop_all(folder):
    for kind in (RabbitMQ, PostgreSQL):
        kind(folder).stop()
    shutil.rmtree(folder, ignore_errors=True)


def virtual_host(amqp_url):
    return urlsplit(amqp_url).path[1:]


def main(command):
    if not command:
        sys.exit("usage: python -m tests.support.services COMMAND...")
    if missing := [kind.package for kind in (RabbitMQ, PostgreSQL) if not kind.program()]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with ExitStack() as stack:
        folder = new_folder()
        stack.callback(stop_all, folder)
        urls = {
            "HIRSEL_AMQP_URL": stack.enter_context(RabbitMQ(folder).start().fresh()),
            "HIRSEL_DATABASE_URL": stack.enter_context(PostgreSQL(folder, as_deployed=True).start().fresh()),
        }
        return subprocess.run(command, env=os.environ | urls).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""A private PgBouncer in front of a test's database."""

import os
import pwd
import shutil
import signal
import socket
from urllib.parse import urlsplit

from tests.support.services import PASSWORD, USER, Server

# What each of its databases is called, and how it is pooled.
POOLS = {
    "session": "pool_mode=session pool_size=100",
    "transaction": "pool_mode=transaction",
    "transaction_of_one": "pool_mode=transaction pool_size=1",
    "statement": "pool_mode=statement",
}


class PgBouncer(Server):
    package = "pgbouncer"
    stop_signal = signal.SIGKILL

    def __init__(self, parent, database_url, *, round_robin=False):
        super().__init__(parent)
        self._behind, self._round_robin = urlsplit(database_url), round_robin

    @staticmethod
    def program():
        return shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")

    def url(self, pool):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.ports[0]}/{pool}"

    def _launch(self):
        behind = f"host=127.0.0.1 port={self._behind.port} dbname={self._behind.path[1:]} user={USER}"
        (self.folder / "pgbouncer.ini").write_text(
            "[databases]\n"
            + "".join(f"{name} = {behind} {pooling}\n" for name, pooling in POOLS.items())
            + f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.ports[0]}\nunix_socket_dir =\n"
            + f"auth_type = any\nserver_round_robin = {self._round_robin:d}\n"
        )
        nobody = pwd.getpwnam("nobody")  # it refuses to run as root
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid} if os.geteuid() == 0 else {}
        return self._spawn([self.program(), "pgbouncer.ini"], **account)

    def _answers(self):
        try:
            socket.create_connection(("127.0.0.1", self.ports[0]), timeout=1).close()
        except OSError:
            return False
        return True

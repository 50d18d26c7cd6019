"""A real HDFS behind a real Kerberos KDC, on loopback, whose tokens last only seconds."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.peers.programs import JAVA, installed, serving
from tests.support.ports import free_port
from tests.support.waiting import eventually

RENEW_SECONDS, LIFE_SECONDS = 6, 12
REALM = "HIRSEL.TEST"


class Secured(NamedTuple):
    port: int
    folder: Path

    def login(self, user):
        """The environment of one who has that user's keytab. With no such file, of one who has none."""
        return {
            "KRB5_CONFIG": str(self.folder / "krb5.conf"),
            "KRB5CCNAME": f"FILE:{self.folder / user}.tickets",
            "KRB5_CLIENT_KTNAME": str(self.folder / f"{user}.keytab"),
        }

    def token(self, user, renewer):
        url = f"http://localhost:{self.port}/webhdfs/v1/?op=GETDELEGATIONTOKEN&renewer={renewer}"
        command = ["curl", "--silent", "--noproxy", "*", "--negotiate", "--user", ":", url]
        said = subprocess.check_output(command, env=os.environ | self.login(user))
        return json.loads(said)["Token"]["urlString"]


@contextmanager
def secured_hdfs(folder):
    port = free_port()
    with _kdc(folder):
        keytab, web = folder / "hdfs.keytab", f"HTTP/localhost@{REALM}"
        settings = {
            "hadoop.security.authentication": "kerberos",
            "hadoop.http.authentication.type": "kerberos",
            "hadoop.http.authentication.kerberos.principal": web,
            "hadoop.http.authentication.kerberos.keytab": keytab,
            "dfs.web.authentication.kerberos.principal": web,
            "dfs.web.authentication.kerberos.keytab": keytab,
            "dfs.block.access.token.enable": "true",
            "dfs.permissions.enabled": "false",
            "dfs.namenode.delegation.token.renew-interval": RENEW_SECONDS * 1000,
            "dfs.namenode.delegation.token.max-lifetime": LIFE_SECONDS * 1000,
            "ignore.secure.ports.for.testing": "true",
        }
        for node in ("namenode", "datanode"):
            settings[f"dfs.{node}.kerberos.principal"] = f"hdfs/localhost@{REALM}"
            settings[f"dfs.{node}.keytab.file"] = keytab
        command = [
            *JAVA,
            f"-Djava.security.krb5.conf={folder / 'krb5.conf'}",
            *("-cp", f"{installed('hdfs')}/*", Path(__file__).with_name("MiniHdfs.java"), port),
            *(f"{name}={value}" for name, value in settings.items()),
        ]
        with serving(command, folder, port):
            eventually((folder / "ready").exists, 180)
            yield Secured(port, folder)


@contextmanager
def _kdc(folder):
    port, programs, home = free_port(), installed("krb5") / "sbin", folder / "kdc"
    home.mkdir()
    (folder / "krb5.conf").write_text(f"""
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1
[logging]
kdc = STDERR
[realms]
{REALM} = {{
kdc = 127.0.0.1:{port}
kdc_listen = ""
kdc_tcp_listen = 127.0.0.1:{port}
database_name = {home}/principals
key_stash_file = {home}/stash
}}
""")
    within = ["env", *(f"{name}={folder / 'krb5.conf'}" for name in ("KRB5_CONFIG", "KRB5_KDC_PROFILE"))]
    subprocess.run([*within, programs / "kdb5_util", "create", "-s", "-P", "of-the-test"], check=True)
    owners = {"hdfs/localhost": "hdfs", "HTTP/localhost": "hdfs", "ewe": "ewe", "ram": "ram"}
    for principal, owner in owners.items():
        for words in (["addprinc", "-randkey"], ["ktadd", "-k", folder / f"{owner}.keytab"]):
            subprocess.run([*within, programs / "kadmin.local", *words, principal], check=True)
    with serving([*within, programs / "krb5kdc", "-n"], home, port):
        yield

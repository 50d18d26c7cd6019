"""A real Heritrix 3, which listens on loopback and can look up no name."""

import socket
import zipfile
from contextlib import contextmanager

import requests

from tests.peers.programs import JAVA, installed, serving
from tests.support.ports import free_port

USER, PASSWORD = "shepherd", "only-for-this-test"
STOCK_PROFILE = "org/archive/crawler/restlet/profile-crawler-beans.cxml"
CONTACT_HERE = "ENTER_AN_URL_WITH_YOUR_CONTACT_INFO_HERE_FOR_WEBMASTERS_AFFECTED_BY_YOUR_CRAWL"
SEEDS_HERE = "http://example.example/example"
SETTINGS = """http://127.0.0.1/contact
crawlController.maxToeThreads=4
crawlController.runWhileEmpty=true
disposition.delayFactor=0
disposition.minDelayMs=0
frontier.retryDelaySeconds=1
bdb.cachePercent=10
"""
ACCEPT_SEEDS = '<bean class="org.archive.modules.deciderules.SeedAcceptDecideRule"/>'
QUOTAS = '<bean id="quotas" class="org.archive.crawler.prefetch.QuotaEnforcer"/>'
HISTORY = """<bean id="loadHistory" class="org.archive.modules.recrawl.PersistLoadProcessor"/>
<bean id="addHistory" class="org.archive.modules.recrawl.FetchHistoryProcessor"/>
<bean id="keepHistory" class="org.archive.modules.recrawl.PersistStoreProcessor"/>"""
AMQP = """<bean class="org.archive.crawler.frontier.AMQPUrlReceiver">
 <property name="amqpUri" value="{url}"/><property name="exchange" value="heritrix"/>
 <property name="queueName" value="{to_crawl}"/>
 <property name="durable" value="true"/><property name="autoDelete" value="false"/>
</bean>
<bean id="logFeed" class="org.archive.modules.postprocessor.AMQPCrawlLogFeed">
 <property name="amqpUri" value="{url}"/><property name="exchange" value="heritrix"/>
 <property name="routingKey" value="uris-to-index"/>
 <property name="extraFields"><map><entry key="jobName" value="frequent"/></map></property>
</bean>"""


def stock_profile(changes):
    with zipfile.ZipFile(next(installed("heritrix").glob("heritrix-engine-*.jar"))) as jar:
        text = jar.read(STOCK_PROFILE).decode()
    for old, new in changes.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


class Heritrix:
    def __init__(self, folder, port):
        self.folder = folder
        self.port = port
        self.flags = ["-H", "127.0.0.1", "-P", str(port), "-u", USER, "-p", PASSWORD]

    def add_job(self, name, seeds, amqp=None):
        """Its stock profile, made quick, with quotas and a fetch history."""
        beans = QUOTAS + HISTORY + (AMQP.format(**amqp) if amqp else "")
        changes = {
            CONTACT_HERE: SETTINGS,
            SEEDS_HERE: "\n".join(seeds),
            '<ref bean="acceptSurts" />': f'<ref bean="acceptSurts"/>{ACCEPT_SEEDS}',
            "</beans>": f"{beans}</beans>",
        }
        after = {"preconditions": ["quotas", "loadHistory"], "fetchHttp": ["addHistory"]}
        after |= {"warcWriter": ["keepHistory"], "disposition": ["logFeed"] if amqp else []}
        for bean, added in after.items():
            changes[f'<ref bean="{bean}"/>'] = "".join(f'<ref bean="{each}"/>' for each in (bean, *added))
        (self.folder / "jobs" / name).mkdir()
        (self.folder / "jobs" / name / "crawler-beans.cxml").write_text(stock_profile(changes))
        with requests.Session() as session:
            session.trust_env, session.auth = False, requests.auth.HTTPDigestAuth(USER, PASSWORD)
            session.headers["Connection"] = "close"
            url = f"https://127.0.0.1:{self.port}/engine"
            session.post(url, {"action": "rescan"}, verify=False, timeout=60, allow_redirects=False)


@contextmanager
def running(folder):
    port = free_port()
    (folder / "jobs").mkdir()
    # Java's own look-ups end in this file, and those of Heritrix's DNS client at a socket that never answers.
    (folder / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        command = [
            *JAVA,
            f"-Djdk.net.hosts.file={folder}/hosts",
            f"-Ddns.server=127.0.0.1:{silent.getsockname()[1]}",
        ]
        command += [
            f"-Dheritrix.home={folder}",
            "-Dheritrix.development=true",
            "-cp",
            f"{installed('heritrix')}/*",
        ]
        command += ["org.archive.crawler.Heritrix", "-a", f"{USER}:{PASSWORD}", "-b", "127.0.0.1", "-p", port]
        with serving([*command, "-j", folder / "jobs"], folder, port):
            yield Heritrix(folder, port)

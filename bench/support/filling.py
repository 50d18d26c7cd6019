"""A large frontier, made by set-based SQL in a new database. Host n has seed n and origin n."""

from hirsel.shared.frontier import origins
from hirsel.shared.frontier.launch import launches, new_launches
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.migrations.fresh import script_path
from hirsel.shared.runtime.services import Services

PER_HOST = 100
_ADDED_TO_INDEXES = 3  # of each host's URLs. This splits the full pages of a new index, as a crawl would have
# As long and as scattered as real keys.
_SPREAD = "CAST(({n}) * 2654435761 % 4294967291 * 200003 + 100000000000000 AS TEXT)"


def url_at(host: int, page: int) -> str:
    return f"https://www.site{host}.test/news/2024/a-story-of-usual-length-{page}.html"


def key_at(host: int, page: int) -> str:
    return str((host * PER_HOST + page) * 2654435761 % 4294967291 * 200003 + 10**14)


def begin(services: Services) -> int:
    with services.db.write() as tx:
        return new_launches.start_or_join(tx, JobSpec(id="big", name="big", seeds=()))[0].id


def fill(services: Services, launch_id: int, first: int, last: int) -> None:
    """Hosts' URLs arrive in turn, as they do in a crawl, so no queue's rows lie together."""
    hosts = f"""WITH RECURSIVE hosts (n) AS (
                    SELECT CAST({first} AS BIGINT) UNION ALL SELECT n + 1 FROM hosts WHERE n < {last})"""
    name = "'www.site' || n || '.test'"
    script = script_path("postgresql" if services.settings.database_url else "sqlite").read_text()
    indexes = {line for line in script.splitlines() if " INDEX " in line and " ON urls " in line}
    with services.db.write() as tx:
        tx.run(f"{hosts} INSERT INTO tokens (name) SELECT {name} FROM hosts")
        tx.run(
            f"""{hosts} INSERT INTO seeds (id, launch_id, profile_id, url, url_key, given)
                SELECT n, {launch_id}, {launches.get(tx, launch_id).defaults_id}, 'https://' || {name} || '/', n, {name}
                FROM hosts"""
        )
        tx.run(
            f"""{hosts} INSERT INTO origins (id, launch_id, origin, host, token, address, robots_at)
                SELECT n, {launch_id}, 'https://' || {name}, {name}, {name}, 'server ' || n, {tx.now} FROM hosts"""
        )
        for index in indexes:  # building one afresh is far quicker than adding to it
            tx.run(f"DROP INDEX {index.partition(' ON ')[0].split()[-1]}")
        _queue(tx, launch_id, hosts, range(PER_HOST - _ADDED_TO_INDEXES))
        for index in indexes:
            tx.run(index)
        _queue(tx, launch_id, hosts, range(PER_HOST - _ADDED_TO_INDEXES, PER_HOST))
        origins.wake(tx, range(first, last + 1))
    if url := services.settings.database_url:
        import psycopg

        # Autovacuum would have kept up with a crawl. Here it would catch up while the work is timed.
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")


def _queue(tx: Tx, launch_id: int, hosts: str, pages: range) -> None:
    story = "'https://www.site' || n || '.test/news/2024/a-story-of-usual-length-' || {} || '.html'"
    tx.run(
        f"""{hosts}, pages (page) AS (VALUES {", ".join(f"({page})" for page in pages)})
            INSERT INTO urls (launch_id, seed_id, origin_id, key, url, state, tier, priority, rank, cost,
                              hops, hops_off, path, via)
            SELECT {launch_id}, n, n, {_SPREAD.format(n=f"n * {PER_HOST} + page")}, {story.format("page")},
                   'queued', 1, 50, 1, 3.0, 2, 0, 'LL', {story.format(0)}
            FROM (SELECT page, n FROM pages CROSS JOIN hosts ORDER BY page, n) AS in_turn"""
    )


def size_of(services: Services, *, compacted: bool = False) -> int:
    """Of the tables and indexes, less the pages that are free. PostgreSQL shows those only once `compacted`."""
    if url := services.settings.database_url:
        import psycopg

        with psycopg.connect(url, autocommit=True) as connection:
            if compacted:
                connection.execute("VACUUM FULL")
            sizes = connection.execute(
                "SELECT pg_total_relation_size(relid) FROM pg_stat_user_tables WHERE schemaname = current_schema()"
            )
            return sum(size for (size,) in sizes)
    with services.db.read() as tx:
        pages = tx.value("PRAGMA page_count") - tx.value("PRAGMA freelist_count")
        return int(pages * tx.value("PRAGMA page_size"))

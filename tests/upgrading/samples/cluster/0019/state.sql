


SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;


CREATE FUNCTION public.tally_captures_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN IF EXISTS (SELECT FROM new_rows) THEN INSERT INTO answer_tallies (launch_id, origin_id, status, mime, is_content, answers, bytes, revisited_bytes, milliseconds, unscanned) SELECT launch_id, origin_id, status, mime, is_content, sum(answers), sum(bytes), sum(revisited_bytes), sum(milliseconds), sum(unscanned) FROM (SELECT r.launch_id AS launch_id, COALESCE((SELECT origin_id FROM urls WHERE id = r.url_id), 0) AS origin_id, r.status AS status, COALESCE(substr(r.mime, 1, 200), '') AS mime, COALESCE((SELECT tier > 0 FROM urls WHERE id = r.url_id), TRUE) AS is_content, 1 * (1) AS answers, 1 * (COALESCE(r.size, 0)) AS bytes, 1 * (CASE WHEN r.original_id IS NULL THEN 0 ELSE COALESCE(r.size, 0) END) AS revisited_bytes, 1 * (COALESCE(r.milliseconds, 0)) AS milliseconds, 1 * (CASE WHEN replace(r.notes, 'tooLarge', '') = r.notes THEN 0 ELSE 1 END) AS unscanned FROM new_rows AS r WHERE r.warc_id IS NOT NULL) AS parts GROUP BY launch_id, origin_id, status, mime, is_content HAVING sum(answers) <> 0 ON CONFLICT (launch_id, origin_id, status, mime, is_content) DO UPDATE SET answers = answer_tallies.answers + excluded.answers, bytes = answer_tallies.bytes + excluded.bytes, revisited_bytes = answer_tallies.revisited_bytes + excluded.revisited_bytes, milliseconds = answer_tallies.milliseconds + excluded.milliseconds, unscanned = answer_tallies.unscanned + excluded.unscanned; END IF; RETURN NULL; END $$;



CREATE FUNCTION public.tally_urls_delete() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN IF EXISTS (SELECT FROM old_rows) THEN INSERT INTO url_tallies (seed_id, origin_id, state, status, is_page, sort, launch_id, urls, reason) SELECT seed_id, origin_id, state, status, is_page, sort, launch_id, sum(urls), min(reason) FROM (SELECT r.seed_id AS seed_id, r.origin_id AS origin_id, CASE r.state WHEN 'leased' THEN 'queued' ELSE r.state END AS state, COALESCE(r.status, 0) AS status, substr(rtrim(r.path, 'R'), length(rtrim(r.path, 'R'))) IN ('L', 'I') AS is_page, CASE WHEN r.reason IS NULL THEN '' WHEN substr(r.reason, 1, 16) = 'a challenge page' THEN 'challenge' WHEN substr(r.reason, 1, 6) = 'cut at' THEN 'cut' WHEN r.state = 'skipped' AND substr(r.reason, length(r.reason) - 12) = 'recrawl_after' THEN 'fresh' WHEN r.state = 'failed' AND substr(r.reason, length(r.reason) - 11) = 'answered 429' THEN '429' ELSE '' END AS sort, r.launch_id AS launch_id, -1 * (1) AS urls, CAST(NULL AS TEXT) AS reason FROM old_rows AS r WHERE r.tier > 0) AS parts GROUP BY seed_id, origin_id, state, status, is_page, sort, launch_id HAVING sum(urls) <> 0 ON CONFLICT (seed_id, origin_id, state, status, is_page, sort, launch_id) DO UPDATE SET urls = url_tallies.urls + excluded.urls, reason = CASE WHEN url_tallies.urls = 0 OR url_tallies.reason IS NULL OR excluded.reason < url_tallies.reason THEN excluded.reason ELSE url_tallies.reason END; END IF; RETURN NULL; END $$;



CREATE FUNCTION public.tally_urls_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN IF EXISTS (SELECT FROM new_rows) THEN INSERT INTO url_tallies (seed_id, origin_id, state, status, is_page, sort, launch_id, urls, reason) SELECT seed_id, origin_id, state, status, is_page, sort, launch_id, sum(urls), min(reason) FROM (SELECT r.seed_id AS seed_id, r.origin_id AS origin_id, CASE r.state WHEN 'leased' THEN 'queued' ELSE r.state END AS state, COALESCE(r.status, 0) AS status, substr(rtrim(r.path, 'R'), length(rtrim(r.path, 'R'))) IN ('L', 'I') AS is_page, CASE WHEN r.reason IS NULL THEN '' WHEN substr(r.reason, 1, 16) = 'a challenge page' THEN 'challenge' WHEN substr(r.reason, 1, 6) = 'cut at' THEN 'cut' WHEN r.state = 'skipped' AND substr(r.reason, length(r.reason) - 12) = 'recrawl_after' THEN 'fresh' WHEN r.state = 'failed' AND substr(r.reason, length(r.reason) - 11) = 'answered 429' THEN '429' ELSE '' END AS sort, r.launch_id AS launch_id, 1 * (1) AS urls, r.reason AS reason FROM new_rows AS r WHERE r.tier > 0) AS parts GROUP BY seed_id, origin_id, state, status, is_page, sort, launch_id HAVING sum(urls) <> 0 ON CONFLICT (seed_id, origin_id, state, status, is_page, sort, launch_id) DO UPDATE SET urls = url_tallies.urls + excluded.urls, reason = CASE WHEN url_tallies.urls = 0 OR url_tallies.reason IS NULL OR excluded.reason < url_tallies.reason THEN excluded.reason ELSE url_tallies.reason END; END IF; RETURN NULL; END $$;



CREATE FUNCTION public.tally_urls_update() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN IF EXISTS (SELECT FROM old_rows) THEN INSERT INTO url_tallies (seed_id, origin_id, state, status, is_page, sort, launch_id, urls, reason) SELECT seed_id, origin_id, state, status, is_page, sort, launch_id, sum(urls), min(reason) FROM (SELECT r.seed_id AS seed_id, r.origin_id AS origin_id, CASE r.state WHEN 'leased' THEN 'queued' ELSE r.state END AS state, COALESCE(r.status, 0) AS status, substr(rtrim(r.path, 'R'), length(rtrim(r.path, 'R'))) IN ('L', 'I') AS is_page, CASE WHEN r.reason IS NULL THEN '' WHEN substr(r.reason, 1, 16) = 'a challenge page' THEN 'challenge' WHEN substr(r.reason, 1, 6) = 'cut at' THEN 'cut' WHEN r.state = 'skipped' AND substr(r.reason, length(r.reason) - 12) = 'recrawl_after' THEN 'fresh' WHEN r.state = 'failed' AND substr(r.reason, length(r.reason) - 11) = 'answered 429' THEN '429' ELSE '' END AS sort, r.launch_id AS launch_id, -1 * (1) AS urls, CAST(NULL AS TEXT) AS reason FROM old_rows AS r WHERE r.tier > 0 UNION ALL SELECT r.seed_id AS seed_id, r.origin_id AS origin_id, CASE r.state WHEN 'leased' THEN 'queued' ELSE r.state END AS state, COALESCE(r.status, 0) AS status, substr(rtrim(r.path, 'R'), length(rtrim(r.path, 'R'))) IN ('L', 'I') AS is_page, CASE WHEN r.reason IS NULL THEN '' WHEN substr(r.reason, 1, 16) = 'a challenge page' THEN 'challenge' WHEN substr(r.reason, 1, 6) = 'cut at' THEN 'cut' WHEN r.state = 'skipped' AND substr(r.reason, length(r.reason) - 12) = 'recrawl_after' THEN 'fresh' WHEN r.state = 'failed' AND substr(r.reason, length(r.reason) - 11) = 'answered 429' THEN '429' ELSE '' END AS sort, r.launch_id AS launch_id, 1 * (1) AS urls, r.reason AS reason FROM new_rows AS r WHERE r.tier > 0) AS parts GROUP BY seed_id, origin_id, state, status, is_page, sort, launch_id HAVING sum(urls) <> 0 ON CONFLICT (seed_id, origin_id, state, status, is_page, sort, launch_id) DO UPDATE SET urls = url_tallies.urls + excluded.urls, reason = CASE WHEN url_tallies.urls = 0 OR url_tallies.reason IS NULL OR excluded.reason < url_tallies.reason THEN excluded.reason ELSE url_tallies.reason END; INSERT INTO answer_tallies (launch_id, origin_id, status, mime, is_content, urls) SELECT launch_id, origin_id, status, mime, is_content, sum(urls) FROM (SELECT r.launch_id AS launch_id, r.origin_id AS origin_id, (SELECT status FROM captures WHERE id = r.capture_id) AS status, (SELECT COALESCE(substr(mime, 1, 200), '') FROM captures WHERE id = r.capture_id) AS mime, TRUE AS is_content, -1 * (1) AS urls FROM old_rows AS r WHERE r.capture_id IS NOT NULL AND r.tier > 0 AND (SELECT warc_id IS NOT NULL FROM captures WHERE id = r.capture_id) UNION ALL SELECT r.launch_id AS launch_id, r.origin_id AS origin_id, (SELECT status FROM captures WHERE id = r.capture_id) AS status, (SELECT COALESCE(substr(mime, 1, 200), '') FROM captures WHERE id = r.capture_id) AS mime, TRUE AS is_content, 1 * (1) AS urls FROM new_rows AS r WHERE r.capture_id IS NOT NULL AND r.tier > 0 AND (SELECT warc_id IS NOT NULL FROM captures WHERE id = r.capture_id)) AS parts GROUP BY launch_id, origin_id, status, mime, is_content HAVING sum(urls) <> 0 ON CONFLICT (launch_id, origin_id, status, mime, is_content) DO UPDATE SET urls = answer_tallies.urls + excluded.urls; END IF; RETURN NULL; END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;


CREATE TABLE public.access_rules (
    id bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    match_type text NOT NULL COLLATE pg_catalog."C",
    earliest text NOT NULL COLLATE pg_catalog."C",
    latest text NOT NULL COLLATE pg_catalog."C",
    lapses_at double precision,
    reason text NOT NULL COLLATE pg_catalog."C",
    added_at double precision NOT NULL
);



CREATE SEQUENCE public.access_rules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.access_rules_id_seq OWNED BY public.access_rules.id;



CREATE TABLE public.agents (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    pid bigint NOT NULL,
    started_at double precision NOT NULL,
    seen_at double precision NOT NULL,
    report text NOT NULL COLLATE pg_catalog."C"
);



CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);



CREATE TABLE public.alerts (
    id bigint NOT NULL,
    key text COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    raised_at double precision NOT NULL,
    due_at double precision,
    attempts bigint DEFAULT 0 NOT NULL
);



CREATE SEQUENCE public.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;



CREATE TABLE public.answer_tallies (
    launch_id bigint NOT NULL,
    origin_id bigint NOT NULL,
    status bigint NOT NULL,
    mime text NOT NULL COLLATE pg_catalog."C",
    is_content boolean DEFAULT false NOT NULL,
    urls bigint DEFAULT 0 NOT NULL,
    answers bigint DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    revisited_bytes bigint DEFAULT 0 NOT NULL,
    milliseconds bigint DEFAULT 0 NOT NULL,
    unscanned bigint DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN origin_id SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN status SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN mime SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN is_content SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN urls SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN answers SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN bytes SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN revisited_bytes SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN milliseconds SET STATISTICS 0;
ALTER TABLE ONLY public.answer_tallies ALTER COLUMN unscanned SET STATISTICS 0;



CREATE TABLE public.api_changes (
    id bigint NOT NULL,
    made_at double precision NOT NULL,
    holder text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    method text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    job_id text COLLATE pg_catalog."C",
    detail text COLLATE pg_catalog."C"
);



CREATE SEQUENCE public.api_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.api_changes_id_seq OWNED BY public.api_changes.id;



CREATE TABLE public.api_tokens (
    name text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    may_write boolean DEFAULT false NOT NULL,
    added_at double precision NOT NULL
);



CREATE TABLE public.blocks (
    id bigint NOT NULL,
    launch_id bigint,
    rule text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    added_at double precision NOT NULL
);



CREATE SEQUENCE public.blocks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.blocks_id_seq OWNED BY public.blocks.id;



CREATE TABLE public.branches (
    launch_id bigint NOT NULL,
    seed_id bigint NOT NULL,
    family text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    examples text NOT NULL COLLATE pg_catalog."C",
    links bigint NOT NULL,
    reopened boolean DEFAULT false NOT NULL
);



CREATE TABLE public.captcha_solvers (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    options text NOT NULL COLLATE pg_catalog."C",
    api_key text NOT NULL COLLATE pg_catalog."C"
);



CREATE TABLE public.captures (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    seed_id bigint,
    url_id bigint,
    url_key bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    via text COLLATE pg_catalog."C",
    logged_at double precision NOT NULL,
    status bigint NOT NULL,
    notes text NOT NULL COLLATE pg_catalog."C",
    warc_id bigint,
    start bigint,
    length bigint,
    record_id text COLLATE pg_catalog."C",
    date text COLLATE pg_catalog."C",
    milliseconds bigint,
    mime text COLLATE pg_catalog."C",
    digest text COLLATE pg_catalog."C",
    payload_size bigint,
    size bigint,
    truncated text COLLATE pg_catalog."C",
    redirect text COLLATE pg_catalog."C",
    etag text COLLATE pg_catalog."C",
    last_modified text COLLATE pg_catalog."C",
    original_id bigint,
    reusable boolean DEFAULT false NOT NULL,
    kind text COLLATE pg_catalog."C",
    title text COLLATE pg_catalog."C",
    to_extract boolean DEFAULT false NOT NULL,
    to_index boolean DEFAULT false NOT NULL,
    issued_at double precision,
    request_key text COLLATE pg_catalog."C",
    cookie_key bigint,
    virus text COLLATE pg_catalog."C",
    fresh_id bigint
);
ALTER TABLE ONLY public.captures ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN seed_id SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN url_id SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN url_key SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN url SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN path SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN via SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN logged_at SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN status SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN notes SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN warc_id SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN start SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN length SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN record_id SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN date SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN milliseconds SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN mime SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN digest SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN payload_size SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN size SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN truncated SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN redirect SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN etag SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN last_modified SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN original_id SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN reusable SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN kind SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN title SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN to_extract SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN to_index SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN issued_at SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN request_key SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN cookie_key SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN virus SET STATISTICS 0;
ALTER TABLE ONLY public.captures ALTER COLUMN fresh_id SET STATISTICS 0;



CREATE SEQUENCE public.captures_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.captures_id_seq OWNED BY public.captures.id;



CREATE TABLE public.cdx (
    key text NOT NULL COLLATE pg_catalog."C",
    "timestamp" text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL COLLATE pg_catalog."C",
    mime text COLLATE pg_catalog."C",
    status bigint,
    digest text COLLATE pg_catalog."C",
    redirect text COLLATE pg_catalog."C",
    length bigint,
    start bigint NOT NULL,
    filename text NOT NULL COLLATE pg_catalog."C"
);



CREATE TABLE public.changes (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    made_at double precision NOT NULL,
    action text NOT NULL COLLATE pg_catalog."C",
    detail text NOT NULL COLLATE pg_catalog."C",
    holder text COLLATE pg_catalog."C"
);



CREATE SEQUENCE public.changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.changes_id_seq OWNED BY public.changes.id;



CREATE TABLE public.cookies (
    launch_id bigint NOT NULL,
    domain text NOT NULL COLLATE pg_catalog."C",
    key bigint NOT NULL,
    cookie text NOT NULL COLLATE pg_catalog."C",
    set_at double precision NOT NULL
);
ALTER TABLE ONLY public.cookies ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.cookies ALTER COLUMN domain SET STATISTICS 0;
ALTER TABLE ONLY public.cookies ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY public.cookies ALTER COLUMN cookie SET STATISTICS 0;
ALTER TABLE ONLY public.cookies ALTER COLUMN set_at SET STATISTICS 0;



CREATE TABLE public.cpu_profiles (
    id bigint NOT NULL,
    agent_id text NOT NULL COLLATE pg_catalog."C",
    seconds double precision NOT NULL,
    asked_at double precision NOT NULL,
    result text COLLATE pg_catalog."C"
);



CREATE SEQUENCE public.cpu_profiles_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.cpu_profiles_id_seq OWNED BY public.cpu_profiles.id;



CREATE TABLE public.crawl_requests (
    seed_id bigint NOT NULL,
    launch_id bigint NOT NULL,
    key bigint NOT NULL,
    appid text NOT NULL COLLATE pg_catalog."C",
    crawlid text NOT NULL COLLATE pg_catalog."C",
    spider text NOT NULL COLLATE pg_catalog."C",
    attrs text COLLATE pg_catalog."C",
    domain_max_pages bigint,
    expires bigint,
    expired bigint DEFAULT 0 NOT NULL,
    to_announce boolean DEFAULT false NOT NULL
);



CREATE SEQUENCE public.crawl_requests_seed_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.crawl_requests_seed_id_seq OWNED BY public.crawl_requests.seed_id;



CREATE TABLE public.documents (
    id bigint NOT NULL,
    key bigint NOT NULL,
    sighting text NOT NULL COLLATE pg_catalog."C",
    job_id text COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    facts text COLLATE pg_catalog."C",
    target_id bigint,
    found_at double precision NOT NULL,
    due_at double precision,
    issued_at double precision
);



CREATE SEQUENCE public.documents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.documents_id_seq OWNED BY public.documents.id;



CREATE TABLE public.domain_logins (
    domain text NOT NULL COLLATE pg_catalog."C",
    login_url text NOT NULL COLLATE pg_catalog."C",
    login_test text COLLATE pg_catalog."C"
);



CREATE TABLE public.domain_pages (
    launch_id bigint NOT NULL,
    domain text NOT NULL COLLATE pg_catalog."C",
    pages bigint NOT NULL
);



CREATE TABLE public.domain_users (
    domain text NOT NULL COLLATE pg_catalog."C",
    username text NOT NULL COLLATE pg_catalog."C",
    password text NOT NULL COLLATE pg_catalog."C",
    working boolean DEFAULT true NOT NULL
);



CREATE TABLE public.domains (
    launch_id bigint NOT NULL,
    domain text NOT NULL COLLATE pg_catalog."C",
    seed_id bigint NOT NULL,
    subdomains bigint DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY public.domains ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.domains ALTER COLUMN domain SET STATISTICS 0;
ALTER TABLE ONLY public.domains ALTER COLUMN seed_id SET STATISTICS 0;
ALTER TABLE ONLY public.domains ALTER COLUMN subdomains SET STATISTICS 0;



CREATE TABLE public.families (
    launch_id bigint NOT NULL,
    seed_id bigint NOT NULL,
    family text NOT NULL COLLATE pg_catalog."C",
    state bytea NOT NULL
);
ALTER TABLE ONLY public.families ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.families ALTER COLUMN seed_id SET STATISTICS 0;
ALTER TABLE ONLY public.families ALTER COLUMN family SET STATISTICS 0;
ALTER TABLE ONLY public.families ALTER COLUMN state SET STATISTICS 0;



CREATE TABLE public.fetch_totals (
    outcome text NOT NULL COLLATE pg_catalog."C",
    items bigint NOT NULL,
    bytes bigint NOT NULL
);



CREATE TABLE public.host_counts (
    launch_id bigint NOT NULL,
    admitted bigint DEFAULT 0 NOT NULL,
    refused bigint DEFAULT 0 NOT NULL
);



CREATE SEQUENCE public.host_counts_launch_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.host_counts_launch_id_seq OWNED BY public.host_counts.launch_id;



CREATE TABLE public.host_groups (
    host text NOT NULL COLLATE pg_catalog."C",
    token text NOT NULL COLLATE pg_catalog."C"
);



CREATE TABLE public.hosts (
    launch_id bigint NOT NULL,
    host text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL COLLATE pg_catalog."C",
    via text COLLATE pg_catalog."C",
    refused_by text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.hosts ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.hosts ALTER COLUMN host SET STATISTICS 0;
ALTER TABLE ONLY public.hosts ALTER COLUMN url SET STATISTICS 0;
ALTER TABLE ONLY public.hosts ALTER COLUMN via SET STATISTICS 0;
ALTER TABLE ONLY public.hosts ALTER COLUMN refused_by SET STATISTICS 0;



CREATE TABLE public.inputs (
    launch_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    content bytea NOT NULL
);



CREATE TABLE public.jobs (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    tags text NOT NULL COLLATE pg_catalog."C",
    created_at double precision NOT NULL
);



CREATE TABLE public.judged_launches (
    launch_id bigint NOT NULL,
    ended_at double precision NOT NULL
);



CREATE SEQUENCE public.judged_launches_launch_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.judged_launches_launch_id_seq OWNED BY public.judged_launches.launch_id;



CREATE TABLE public.launch_checks (
    launch_id bigint NOT NULL,
    due_at double precision,
    issued_at double precision,
    checked_at double precision DEFAULT 0.0 NOT NULL
);



CREATE SEQUENCE public.launch_checks_launch_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.launch_checks_launch_id_seq OWNED BY public.launch_checks.launch_id;



CREATE TABLE public.launch_rates (
    launch_id bigint NOT NULL,
    step bigint NOT NULL,
    items bigint NOT NULL,
    bytes bigint NOT NULL,
    errors bigint NOT NULL
);



CREATE TABLE public.launcher_errors (
    place text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL COLLATE pg_catalog."C",
    since double precision NOT NULL,
    seen_at double precision NOT NULL
);



CREATE TABLE public.launches (
    id bigint NOT NULL,
    job_id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    folder text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    settings text NOT NULL COLLATE pg_catalog."C",
    metadata text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL COLLATE pg_catalog."C",
    defaults_id bigint,
    started_at double precision NOT NULL,
    ended_at double precision,
    paused_at double precision,
    deadline double precision,
    attended_until double precision,
    stopped_by text COLLATE pg_catalog."C",
    sealing boolean DEFAULT false NOT NULL,
    logged boolean DEFAULT false NOT NULL,
    items bigint DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    last_sent_seed bigint DEFAULT 0 NOT NULL,
    last_sent_capture bigint DEFAULT 0 NOT NULL,
    last_sent_document bigint DEFAULT 0 NOT NULL,
    checkpointed_at double precision
);



CREATE SEQUENCE public.launches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.launches_id_seq OWNED BY public.launches.id;



CREATE TABLE public.leases (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    origin_id bigint NOT NULL,
    token text NOT NULL COLLATE pg_catalog."C",
    address text COLLATE pg_catalog."C",
    priority bigint NOT NULL,
    delay double precision NOT NULL,
    offered_at double precision NOT NULL,
    worker text COLLATE pg_catalog."C",
    expires_at double precision
);
ALTER TABLE ONLY public.leases ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.leases ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.leases ALTER COLUMN origin_id SET STATISTICS 0;
ALTER TABLE ONLY public.leases ALTER COLUMN token SET STATISTICS 0;
ALTER TABLE ONLY public.leases ALTER COLUMN address SET STATISTICS 0;
ALTER TABLE ONLY public.leases ALTER COLUMN priority SET STATISTICS 0;
ALTER TABLE ONLY public.leases ALTER COLUMN delay SET STATISTICS 0;
ALTER TABLE ONLY public.leases ALTER COLUMN offered_at SET STATISTICS 0;
ALTER TABLE ONLY public.leases ALTER COLUMN worker SET STATISTICS 0;
ALTER TABLE ONLY public.leases ALTER COLUMN expires_at SET STATISTICS 0;



CREATE SEQUENCE public.leases_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.leases_id_seq OWNED BY public.leases.id;



CREATE TABLE public.node_samples (
    id bigint NOT NULL,
    node text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    resources text NOT NULL COLLATE pg_catalog."C"
);



CREATE SEQUENCE public.node_samples_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.node_samples_id_seq OWNED BY public.node_samples.id;



CREATE TABLE public.nodes (
    name text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    started_at double precision NOT NULL
);



CREATE TABLE public.origins (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    origin text NOT NULL COLLATE pg_catalog."C",
    host text NOT NULL COLLATE pg_catalog."C",
    token text NOT NULL COLLATE pg_catalog."C",
    address text COLLATE pg_catalog."C",
    state text DEFAULT 'idle'::text NOT NULL COLLATE pg_catalog."C",
    priority bigint DEFAULT 0 NOT NULL,
    served_at double precision DEFAULT 0.0 NOT NULL,
    snoozed_until double precision,
    robots_asked boolean DEFAULT false NOT NULL,
    robots_at double precision,
    robots text COLLATE pg_catalog."C",
    robots_error text COLLATE pg_catalog."C",
    crawl_delay double precision,
    failures bigint DEFAULT 0 NOT NULL,
    failing_since double precision,
    trouble text COLLATE pg_catalog."C",
    waited double precision DEFAULT 0.0 NOT NULL,
    to_render boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY public.origins ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN origin SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN host SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN token SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN address SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN state SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN priority SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN served_at SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN snoozed_until SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN robots_asked SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN robots_at SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN robots SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN robots_error SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN crawl_delay SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN failures SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN failing_since SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN trouble SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN waited SET STATISTICS 0;
ALTER TABLE ONLY public.origins ALTER COLUMN to_render SET STATISTICS 0;



CREATE SEQUENCE public.origins_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.origins_id_seq OWNED BY public.origins.id;



CREATE TABLE public.package_files (
    id bigint NOT NULL,
    package_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    warc_id bigint,
    source text COLLATE pg_catalog."C",
    ark text COLLATE pg_catalog."C",
    size bigint,
    sha512 text COLLATE pg_catalog."C",
    stored boolean DEFAULT false NOT NULL,
    cleared boolean DEFAULT false NOT NULL,
    scanner text COLLATE pg_catalog."C",
    scanned_at double precision
);



CREATE SEQUENCE public.package_files_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.package_files_id_seq OWNED BY public.package_files.id;



CREATE TABLE public.packages (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    stream text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    job_id text NOT NULL COLLATE pg_catalog."C",
    launch_id bigint,
    launch_number bigint,
    folder text NOT NULL COLLATE pg_catalog."C",
    store text NOT NULL COLLATE pg_catalog."C",
    stores text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    stage text NOT NULL COLLATE pg_catalog."C",
    log_after bigint DEFAULT 0 NOT NULL,
    log_until bigint DEFAULT 0 NOT NULL,
    started_at double precision NOT NULL,
    created_at double precision NOT NULL,
    updated_at double precision NOT NULL,
    dropped_at double precision,
    merged_at double precision,
    due_at double precision DEFAULT 0.0 NOT NULL,
    issued_at double precision,
    holder text COLLATE pg_catalog."C",
    held_until double precision DEFAULT 0.0 NOT NULL,
    node text COLLATE pg_catalog."C",
    access_nodes text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    waiting text COLLATE pg_catalog."C",
    awaited boolean DEFAULT false NOT NULL,
    stopped text COLLATE pg_catalog."C",
    parked boolean DEFAULT false NOT NULL,
    notes text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    delete_local boolean DEFAULT false NOT NULL,
    accept_losses boolean DEFAULT false NOT NULL
);



CREATE SEQUENCE public.packages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.packages_id_seq OWNED BY public.packages.id;



CREATE TABLE public.parses (
    capture_id bigint NOT NULL,
    launch_id bigint NOT NULL,
    spider text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    issued_at double precision NOT NULL,
    reason text COLLATE pg_catalog."C",
    items text COLLATE pg_catalog."C",
    links text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.parses ALTER COLUMN capture_id SET STATISTICS 0;
ALTER TABLE ONLY public.parses ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.parses ALTER COLUMN spider SET STATISTICS 0;
ALTER TABLE ONLY public.parses ALTER COLUMN state SET STATISTICS 0;
ALTER TABLE ONLY public.parses ALTER COLUMN issued_at SET STATISTICS 0;
ALTER TABLE ONLY public.parses ALTER COLUMN reason SET STATISTICS 0;
ALTER TABLE ONLY public.parses ALTER COLUMN items SET STATISTICS 0;
ALTER TABLE ONLY public.parses ALTER COLUMN links SET STATISTICS 0;



CREATE SEQUENCE public.parses_capture_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.parses_capture_id_seq OWNED BY public.parses.capture_id;



CREATE TABLE public.profiles (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    settings text NOT NULL COLLATE pg_catalog."C"
);



CREATE SEQUENCE public.profiles_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.profiles_id_seq OWNED BY public.profiles.id;



CREATE TABLE public.pruned_urls (
    launch_id bigint NOT NULL,
    key bigint NOT NULL,
    digest text COLLATE pg_catalog."C"
);



CREATE TABLE public.prunings (
    launch_id bigint NOT NULL,
    pruned_at double precision NOT NULL,
    summary text NOT NULL COLLATE pg_catalog."C",
    done boolean DEFAULT false NOT NULL
);



CREATE SEQUENCE public.prunings_launch_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.prunings_launch_id_seq OWNED BY public.prunings.launch_id;



CREATE TABLE public.qa_pages (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    run_id bigint NOT NULL,
    url_key bigint NOT NULL,
    result text NOT NULL COLLATE pg_catalog."C",
    screenshot bytea NOT NULL
);



CREATE SEQUENCE public.qa_pages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.qa_pages_id_seq OWNED BY public.qa_pages.id;



CREATE TABLE public.qa_runs (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    options text NOT NULL COLLATE pg_catalog."C",
    tally text NOT NULL COLLATE pg_catalog."C",
    started_at double precision NOT NULL,
    seen_at double precision NOT NULL,
    ended_at double precision
);



CREATE SEQUENCE public.qa_runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.qa_runs_id_seq OWNED BY public.qa_runs.id;



CREATE TABLE public.rate_limits (
    token text NOT NULL COLLATE pg_catalog."C",
    delay double precision,
    connections bigint DEFAULT 1 NOT NULL
);



CREATE TABLE public.read_keys (
    name text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    added_at double precision NOT NULL
);



CREATE TABLE public.refusal_runs (
    seed_id bigint NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C"
);



CREATE SEQUENCE public.refusal_runs_seed_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.refusal_runs_seed_id_seq OWNED BY public.refusal_runs.seed_id;



CREATE TABLE public.refusals (
    seed_id bigint NOT NULL,
    rule text NOT NULL COLLATE pg_catalog."C",
    links bigint NOT NULL
);



CREATE TABLE public.renderers (
    worker text NOT NULL COLLATE pg_catalog."C",
    tabs bigint NOT NULL,
    trouble text COLLATE pg_catalog."C",
    seen_at double precision NOT NULL
);



CREATE TABLE public.renders (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    seed_id bigint NOT NULL,
    url_id bigint NOT NULL,
    origin_id bigint NOT NULL,
    capture_id bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    template bigint,
    lot bigint NOT NULL,
    priority bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    why text COLLATE pg_catalog."C",
    tries bigint DEFAULT 0 NOT NULL,
    lease_id bigint,
    reason text COLLATE pg_catalog."C",
    links text COLLATE pg_catalog."C",
    found bigint DEFAULT 0 NOT NULL,
    title text COLLATE pg_catalog."C",
    seconds double precision,
    screen text COLLATE pg_catalog."C",
    text_key bigint,
    screenshot_id bigint,
    thumbnail_id bigint,
    dom_id bigint,
    text_id bigint
);
ALTER TABLE ONLY public.renders ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN seed_id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN url_id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN origin_id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN capture_id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN url SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN template SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN lot SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN priority SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN state SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN why SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN tries SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN lease_id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN reason SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN links SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN found SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN title SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN seconds SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN screen SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN text_key SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN screenshot_id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN thumbnail_id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN dom_id SET STATISTICS 0;
ALTER TABLE ONLY public.renders ALTER COLUMN text_id SET STATISTICS 0;



CREATE SEQUENCE public.renders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.renders_id_seq OWNED BY public.renders.id;



CREATE TABLE public.saved (
    kind text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    document text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL COLLATE pg_catalog."C",
    changed_at double precision NOT NULL
);



CREATE TABLE public.schedules (
    job_id text NOT NULL COLLATE pg_catalog."C",
    place text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    schedule text NOT NULL COLLATE pg_catalog."C",
    known_since double precision NOT NULL,
    changed_at double precision NOT NULL,
    next_due double precision,
    checked_at double precision NOT NULL,
    retired boolean DEFAULT false NOT NULL
);



CREATE TABLE public.seed_checks (
    launch_id bigint NOT NULL,
    seed_id bigint NOT NULL,
    arrived boolean DEFAULT false NOT NULL
);



CREATE TABLE public.seeds (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    profile_id bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    url_key bigint NOT NULL,
    given text NOT NULL COLLATE pg_catalog."C",
    userinfo text COLLATE pg_catalog."C",
    metadata text COLLATE pg_catalog."C",
    source text COLLATE pg_catalog."C",
    landings text COLLATE pg_catalog."C",
    opened text COLLATE pg_catalog."C",
    front_id bigint,
    front_depth bigint DEFAULT 0 NOT NULL,
    started_at double precision,
    deadline double precision,
    claimed_until double precision,
    stopped_by text COLLATE pg_catalog."C",
    items bigint DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    ran_for double precision,
    render_asked boolean DEFAULT false NOT NULL,
    report text COLLATE pg_catalog."C",
    found boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY public.seeds ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN profile_id SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN url SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN url_key SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN given SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN userinfo SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN metadata SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN source SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN landings SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN opened SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN front_id SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN front_depth SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN started_at SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN deadline SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN claimed_until SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN stopped_by SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN items SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN bytes SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN ran_for SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN render_asked SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN report SET STATISTICS 0;
ALTER TABLE ONLY public.seeds ALTER COLUMN found SET STATISTICS 0;



CREATE SEQUENCE public.seeds_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.seeds_id_seq OWNED BY public.seeds.id;



CREATE TABLE public.sessions (
    launch_id bigint NOT NULL,
    site text NOT NULL COLLATE pg_catalog."C",
    session text NOT NULL COLLATE pg_catalog."C",
    held_by bigint
);



CREATE TABLE public.slots (
    job_id text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    trouble text COLLATE pg_catalog."C",
    noticed_at double precision NOT NULL
);



CREATE TABLE public.stopped_crawls (
    appid text NOT NULL COLLATE pg_catalog."C",
    crawlid text NOT NULL COLLATE pg_catalog."C",
    uuid text NOT NULL COLLATE pg_catalog."C",
    purged bigint NOT NULL
);



CREATE TABLE public.stopped_pages (
    launch_id bigint NOT NULL,
    url_id bigint NOT NULL,
    seed_id bigint NOT NULL,
    family text NOT NULL COLLATE pg_catalog."C",
    links bytea NOT NULL
);



CREATE TABLE public.tallied (
    capture_id bigint NOT NULL
);



CREATE SEQUENCE public.tallied_capture_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.tallied_capture_id_seq OWNED BY public.tallied.capture_id;



CREATE TABLE public.target_seeds (
    url_key bigint NOT NULL,
    covers text NOT NULL COLLATE pg_catalog."C",
    max_bytes bigint,
    ignore_robots boolean DEFAULT false NOT NULL
);



CREATE SEQUENCE public.target_seeds_url_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.target_seeds_url_key_seq OWNED BY public.target_seeds.url_key;



CREATE TABLE public.templates (
    launch_id bigint NOT NULL,
    key bigint NOT NULL,
    origin_id bigint NOT NULL,
    example text NOT NULL COLLATE pg_catalog."C",
    lessons text NOT NULL COLLATE pg_catalog."C"
);



CREATE TABLE public.tokens (
    name text NOT NULL COLLATE pg_catalog."C",
    wanted bigint,
    lent bigint DEFAULT 0 NOT NULL,
    answered_at double precision DEFAULT 0.0 NOT NULL,
    next_at double precision DEFAULT 0.0 NOT NULL,
    slowed_at double precision DEFAULT 0.0 NOT NULL
);
ALTER TABLE ONLY public.tokens ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY public.tokens ALTER COLUMN wanted SET STATISTICS 0;
ALTER TABLE ONLY public.tokens ALTER COLUMN lent SET STATISTICS 0;
ALTER TABLE ONLY public.tokens ALTER COLUMN answered_at SET STATISTICS 0;
ALTER TABLE ONLY public.tokens ALTER COLUMN next_at SET STATISTICS 0;
ALTER TABLE ONLY public.tokens ALTER COLUMN slowed_at SET STATISTICS 0;



CREATE TABLE public.url_tallies (
    seed_id bigint NOT NULL,
    origin_id bigint NOT NULL,
    status bigint NOT NULL,
    launch_id bigint NOT NULL,
    urls bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    sort text NOT NULL COLLATE pg_catalog."C",
    is_page boolean DEFAULT false NOT NULL,
    reason text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.url_tallies ALTER COLUMN seed_id SET STATISTICS 0;
ALTER TABLE ONLY public.url_tallies ALTER COLUMN origin_id SET STATISTICS 0;
ALTER TABLE ONLY public.url_tallies ALTER COLUMN status SET STATISTICS 0;
ALTER TABLE ONLY public.url_tallies ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.url_tallies ALTER COLUMN urls SET STATISTICS 0;
ALTER TABLE ONLY public.url_tallies ALTER COLUMN state SET STATISTICS 0;
ALTER TABLE ONLY public.url_tallies ALTER COLUMN sort SET STATISTICS 0;
ALTER TABLE ONLY public.url_tallies ALTER COLUMN is_page SET STATISTICS 0;
ALTER TABLE ONLY public.url_tallies ALTER COLUMN reason SET STATISTICS 0;



CREATE TABLE public.urls (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    seed_id bigint NOT NULL,
    origin_id bigint NOT NULL,
    key bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    tier bigint NOT NULL,
    priority bigint NOT NULL,
    rank bigint NOT NULL,
    cost double precision NOT NULL,
    links bigint DEFAULT 1 NOT NULL,
    hops bigint NOT NULL,
    hops_off bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    via text COLLATE pg_catalog."C",
    extra text COLLATE pg_catalog."C",
    revision bigint DEFAULT 0 NOT NULL,
    tries bigint DEFAULT 0 NOT NULL,
    expiries bigint DEFAULT 0 NOT NULL,
    not_before double precision,
    lease_id bigint,
    capture_id bigint,
    status bigint,
    reason text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.urls ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN launch_id SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN seed_id SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN origin_id SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN url SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN state SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN tier SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN priority SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN rank SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN cost SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN links SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN hops SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN hops_off SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN path SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN via SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN extra SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN revision SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN tries SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN expiries SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN not_before SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN lease_id SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN capture_id SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN status SET STATISTICS 0;
ALTER TABLE ONLY public.urls ALTER COLUMN reason SET STATISTICS 0;



CREATE SEQUENCE public.urls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.urls_id_seq OWNED BY public.urls.id;



CREATE TABLE public.videos (
    launch_id bigint NOT NULL,
    key bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    page text COLLATE pg_catalog."C",
    parts bytea NOT NULL,
    problem text COLLATE pg_catalog."C",
    note text COLLATE pg_catalog."C"
);



CREATE TABLE public.warcs (
    id bigint NOT NULL,
    launch_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    root text NOT NULL COLLATE pg_catalog."C",
    folder text NOT NULL COLLATE pg_catalog."C",
    size bigint DEFAULT 0 NOT NULL,
    state text DEFAULT 'open'::text NOT NULL COLLATE pg_catalog."C",
    seen_at double precision NOT NULL,
    store text COLLATE pg_catalog."C",
    store_key text COLLATE pg_catalog."C",
    scanner text COLLATE pg_catalog."C",
    viral boolean DEFAULT false NOT NULL
);



CREATE SEQUENCE public.warcs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;



ALTER SEQUENCE public.warcs_id_seq OWNED BY public.warcs.id;



ALTER TABLE ONLY public.access_rules ALTER COLUMN id SET DEFAULT nextval('public.access_rules_id_seq'::regclass);



ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);



ALTER TABLE ONLY public.api_changes ALTER COLUMN id SET DEFAULT nextval('public.api_changes_id_seq'::regclass);



ALTER TABLE ONLY public.blocks ALTER COLUMN id SET DEFAULT nextval('public.blocks_id_seq'::regclass);



ALTER TABLE ONLY public.captures ALTER COLUMN id SET DEFAULT nextval('public.captures_id_seq'::regclass);



ALTER TABLE ONLY public.changes ALTER COLUMN id SET DEFAULT nextval('public.changes_id_seq'::regclass);



ALTER TABLE ONLY public.cpu_profiles ALTER COLUMN id SET DEFAULT nextval('public.cpu_profiles_id_seq'::regclass);



ALTER TABLE ONLY public.crawl_requests ALTER COLUMN seed_id SET DEFAULT nextval('public.crawl_requests_seed_id_seq'::regclass);



ALTER TABLE ONLY public.documents ALTER COLUMN id SET DEFAULT nextval('public.documents_id_seq'::regclass);



ALTER TABLE ONLY public.host_counts ALTER COLUMN launch_id SET DEFAULT nextval('public.host_counts_launch_id_seq'::regclass);



ALTER TABLE ONLY public.judged_launches ALTER COLUMN launch_id SET DEFAULT nextval('public.judged_launches_launch_id_seq'::regclass);



ALTER TABLE ONLY public.launch_checks ALTER COLUMN launch_id SET DEFAULT nextval('public.launch_checks_launch_id_seq'::regclass);



ALTER TABLE ONLY public.launches ALTER COLUMN id SET DEFAULT nextval('public.launches_id_seq'::regclass);



ALTER TABLE ONLY public.leases ALTER COLUMN id SET DEFAULT nextval('public.leases_id_seq'::regclass);



ALTER TABLE ONLY public.node_samples ALTER COLUMN id SET DEFAULT nextval('public.node_samples_id_seq'::regclass);



ALTER TABLE ONLY public.origins ALTER COLUMN id SET DEFAULT nextval('public.origins_id_seq'::regclass);



ALTER TABLE ONLY public.package_files ALTER COLUMN id SET DEFAULT nextval('public.package_files_id_seq'::regclass);



ALTER TABLE ONLY public.packages ALTER COLUMN id SET DEFAULT nextval('public.packages_id_seq'::regclass);



ALTER TABLE ONLY public.parses ALTER COLUMN capture_id SET DEFAULT nextval('public.parses_capture_id_seq'::regclass);



ALTER TABLE ONLY public.profiles ALTER COLUMN id SET DEFAULT nextval('public.profiles_id_seq'::regclass);



ALTER TABLE ONLY public.prunings ALTER COLUMN launch_id SET DEFAULT nextval('public.prunings_launch_id_seq'::regclass);



ALTER TABLE ONLY public.qa_pages ALTER COLUMN id SET DEFAULT nextval('public.qa_pages_id_seq'::regclass);



ALTER TABLE ONLY public.qa_runs ALTER COLUMN id SET DEFAULT nextval('public.qa_runs_id_seq'::regclass);



ALTER TABLE ONLY public.refusal_runs ALTER COLUMN seed_id SET DEFAULT nextval('public.refusal_runs_seed_id_seq'::regclass);



ALTER TABLE ONLY public.renders ALTER COLUMN id SET DEFAULT nextval('public.renders_id_seq'::regclass);



ALTER TABLE ONLY public.seeds ALTER COLUMN id SET DEFAULT nextval('public.seeds_id_seq'::regclass);



ALTER TABLE ONLY public.tallied ALTER COLUMN capture_id SET DEFAULT nextval('public.tallied_capture_id_seq'::regclass);



ALTER TABLE ONLY public.target_seeds ALTER COLUMN url_key SET DEFAULT nextval('public.target_seeds_url_key_seq'::regclass);



ALTER TABLE ONLY public.urls ALTER COLUMN id SET DEFAULT nextval('public.urls_id_seq'::regclass);



ALTER TABLE ONLY public.warcs ALTER COLUMN id SET DEFAULT nextval('public.warcs_id_seq'::regclass);



COPY public.access_rules (id, url, match_type, earliest, latest, lapses_at, reason, added_at) FROM stdin;
\.



COPY public.agents (id, name, node, pid, started_at, seen_at, report) FROM stdin;
\.



COPY public.alembic_version (version_num) FROM stdin;
0019
\.



COPY public.alerts (id, key, body, raised_at, due_at, attempts) FROM stdin;
\.



COPY public.answer_tallies (launch_id, origin_id, status, mime, is_content, urls, answers, bytes, revisited_bytes, milliseconds, unscanned) FROM stdin;
1	1	200	text/plain	f	0	1	78	0	3	0
1	1	200	text/html	t	2	2	171	0	2	0
1	1	404	text/html	t	1	1	71	0	1	0
2	2	200	text/plain	f	0	1	78	78	2	0
2	2	403	text/html	t	3	3	341	0	4	0
2	2	200	text/html	t	5	5	1364	0	2	0
2	2	502	text/html	t	0	1	69	0	0	0
2	2	500	text/html	t	1	4	264	0	4	0
3	3	200	text/plain	f	0	1	78	78	4	0
3	3	200	text/html	t	5	5	1364	364	0	0
3	3	403	text/html	t	3	3	341	341	2	0
3	3	500	text/html	t	1	4	264	0	4	0
4	4	200	text/plain	f	0	1	78	78	2	0
4	4	200	text/html	t	2	2	307	0	2	0
\.



COPY public.api_changes (id, made_at, holder, action, method, path, job_id, detail) FROM stdin;
\.



COPY public.api_tokens (name, digest, may_write, added_at) FROM stdin;
\.



COPY public.blocks (id, launch_id, rule, reason, added_at) FROM stdin;
\.



COPY public.branches (launch_id, seed_id, family, reason, examples, links, reopened) FROM stdin;
\.



COPY public.captcha_solvers (id, name, options, api_key) FROM stdin;
\.



COPY public.captures (id, launch_id, seed_id, url_id, url_key, url, path, via, logged_at, status, notes, warc_id, start, length, record_id, date, milliseconds, mime, digest, payload_size, size, truncated, redirect, etag, last_modified, original_id, reusable, kind, title, to_extract, to_index, issued_at, request_key, cookie_key, virus, fresh_id) FROM stdin;
1	1	1	2	3637925478510857396	http://127.77.0.1:18471/robots.txt	P	http://127.77.0.1:18471/done/	1798872775.088017	200		1	551	522	<urn:uuid:3acc0f2f-23e1-468c-b5ed-442c4e59d236>	2027-01-02T06:52:55.073465Z	3	text/plain	sha1:TPDHOBA5IOSTX7ZY77WY2ASJORYTJ4LH	34	78	\N	\N	\N	\N	\N	t	\N	\N	f	f	1798872775.088017	\N	\N	\N	\N
2	1	1	1	-728040297332155287	http://127.77.0.1:18471/done/		\N	1798872775.130025	200		1	1643	526	<urn:uuid:5e936efc-3f72-4499-b343-d7e5a265eef3>	2027-01-02T06:52:55.126933Z	1	text/html	sha1:EQ3FAMIYUSQCIOBXJRRHO7QZL2LANNP7	63	106	\N	\N	\N	\N	\N	t	html	/done/	f	f	1798872775.130025	\N	\N	\N	\N
3	1	1	3	-276035776125227657	http://127.77.0.1:18471/done/a	L	http://127.77.0.1:18471/done/	1798872775.19356	200		1	2740	497	<urn:uuid:1b7d69de-f3ae-43e1-b5ae-c9be1edac098>	2027-01-02T06:52:55.189865Z	1	text/html	sha1:UDDHDJ225RQH3Z3CV6BE7SQU6AX6BXAT	22	65	\N	\N	\N	\N	\N	t	html	/done/a	f	f	1798872775.19356	\N	\N	\N	\N
4	1	1	4	3076454980122768422	http://127.77.0.1:18471/done/missing	L	http://127.77.0.1:18471/done/	1798872775.19356	404		1	3816	505	<urn:uuid:c29dabc1-aa63-49e7-96bc-f8aa79f7eb5f>	2027-01-02T06:52:55.191334Z	1	text/html	sha1:O5UXS3WEKBVM2PBFVVCQFFGKWZON7YUR	28	71	\N	\N	\N	\N	\N	t	html	/done/missing	f	f	1798872775.19356	\N	\N	\N	\N
5	2	2	12	3637925478510857396	http://127.77.0.1:18471/robots.txt	P	http://127.77.0.1:18471/forbidden/	1798872776.368112	200	duplicate:digest	2	557	613	<urn:uuid:b682a14b-d6a7-41eb-bc82-009857c39dee>	2027-01-02T06:52:56.353779Z	2	text/plain	sha1:TPDHOBA5IOSTX7ZY77WY2ASJORYTJ4LH	34	78	\N	\N	\N	\N	1	f	\N	\N	f	f	1798872776.368112	\N	\N	\N	\N
9	2	5	8	-1852048404957004227	http://127.77.0.1:18471/private/		\N	1798872776.391606	-9998	robotExcluded	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N	\N	f	f	1798872776.391606	\N	\N	\N	\N
7	2	3	6	-4966795896724880760	http://127.77.0.1:18471/broken/		\N	1798872776.391606	500		2	2821	502	<urn:uuid:590d461c-28b8-42d5-a18b-df18f6573cbd>	2027-01-02T06:52:56.387296Z	1	text/html	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	23	66	\N	\N	\N	\N	\N	f	\N	\N	f	f	1798872776.391606	\N	\N	\N	\N
6	2	2	5	6449997863999190373	http://127.77.0.1:18471/forbidden/		\N	1798872776.391606	403		2	1743	503	<urn:uuid:7193788d-4382-4eff-b7a8-dcb46c9ba58a>	2027-01-02T06:52:56.384732Z	1	text/html	sha1:VARIGWJQ5HTI2L4ODBO54U5RJQYLS22R	26	69	\N	\N	\N	\N	\N	t	html	/forbidden/	f	f	1798872776.391606	\N	\N	\N	\N
8	2	4	7	-1665114203604995711	http://127.77.0.1:18471/challenged/		\N	1798872776.391606	200		2	3892	527	<urn:uuid:c7a8b74e-2ba8-41c6-9c17-f6ee719d4412>	2027-01-02T06:52:56.387946Z	0	text/html	sha1:3SHQGN4CZQYBKVJBIWUGKQLTJ6EA5L5G	63	106	\N	\N	\N	\N	\N	t	html	/challenged/	f	f	1798872776.391606	\N	\N	\N	\N
13	2	4	13	-8000388307077258889	http://127.77.0.1:18471/challenged/a	L	http://127.77.0.1:18471/challenged/	1798872776.439981	403	challenge	2	8267	573	<urn:uuid:d06089d8-081b-4992-8b53-148523208e38>	2027-01-02T06:52:56.434397Z	2	text/html	sha1:6CQEUIOHY62QBWHW76Z2UWBCHQWBQT4W	93	136	\N	\N	\N	\N	\N	t	\N	\N	f	f	1798872776.439981	\N	\N	\N	\N
14	2	4	14	-6613149080348263693	http://127.77.0.1:18471/challenged/b	L	http://127.77.0.1:18471/challenged/	1798872776.439981	403	challenge	2	9428	570	<urn:uuid:faebeadb-41a8-44de-9ef7-b95cdb3c3b71>	2027-01-02T06:52:56.436794Z	1	text/html	sha1:6CQEUIOHY62QBWHW76Z2UWBCHQWBQT4W	93	136	\N	\N	\N	\N	\N	t	\N	\N	f	f	1798872776.439981	\N	\N	\N	\N
15	2	7	15	2304576755048091690	http://127.77.0.1:18471/limited/a	L	http://127.77.0.1:18471/limited/	1798872776.439981	200		2	10584	503	<urn:uuid:d6696a26-eabe-4849-ad9c-04608854b36d>	2027-01-02T06:52:56.437776Z	1	text/html	sha1:A3WBV5QSCN3IOIBEYGNMLQFBTSH2ACXS	25	68	\N	\N	\N	\N	\N	t	html	/limited/a	f	f	1798872776.439981	\N	\N	\N	\N
16	2	3	6	-4966795896724880760	http://127.77.0.1:18471/broken/		\N	1798872776.550912	500	2t	2	11672	501	<urn:uuid:b1b10e0a-27a4-4c3a-933a-a47ef1a295cd>	2027-01-02T06:52:56.547324Z	1	text/html	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	23	66	\N	\N	\N	\N	\N	f	\N	\N	f	f	1798872776.550912	\N	\N	\N	\N
17	2	6	9	-2933525492823778181	http://127.77.0.1:18471/busy-once/		\N	1798872776.550912	200	2t	2	12743	503	<urn:uuid:a1dae43d-fb63-4085-8b8b-4e82241b9252>	2027-01-02T06:52:56.548526Z	1	text/html	sha1:7NIIS6DWWRA4O2B4YFKCXWK3LDXGHHMK	26	69	\N	\N	\N	\N	\N	t	html	/busy-once/	f	f	1798872776.550912	\N	\N	\N	\N
18	2	3	6	-4966795896724880760	http://127.77.0.1:18471/broken/		\N	1798872776.964041	500	3t	2	13821	502	<urn:uuid:00ef532c-9bf0-4605-b6fb-fe367c50b078>	2027-01-02T06:52:56.962153Z	1	text/html	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	23	66	\N	\N	\N	\N	\N	f	\N	\N	f	f	1798872776.964041	\N	\N	\N	\N
19	2	3	6	-4966795896724880760	http://127.77.0.1:18471/broken/		\N	1798872778.602156	500	4t	2	14894	503	<urn:uuid:1e528839-93c0-469b-b9f4-0d4389b19453>	2027-01-02T06:52:58.600178Z	1	text/html	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	23	66	\N	\N	\N	\N	\N	f	html	/broken/	f	f	1798872778.602156	\N	\N	\N	\N
10	2	6	9	-2933525492823778181	http://127.77.0.1:18471/busy-once/		\N	1798872776.391606	502		2	4995	503	<urn:uuid:0f82ff4d-aec4-48f3-898d-0c5af7c1b46a>	2027-01-02T06:52:56.388785Z	0	text/html	sha1:7NIIS6DWWRA4O2B4YFKCXWK3LDXGHHMK	26	69	\N	\N	\N	\N	\N	f	\N	\N	f	f	1798872776.391606	\N	\N	\N	\N
11	2	7	10	2344889433715114050	http://127.77.0.1:18471/limited/		\N	1798872776.391606	200		2	6071	525	<urn:uuid:956668e6-c288-4e90-9a28-aa280017982d>	2027-01-02T06:52:56.389285Z	0	text/html	sha1:PDM26RYTE7Q7M3ULDFG36JGLH4ZE6DBJ	78	121	\N	\N	\N	\N	\N	t	html	/limited/	f	f	1798872776.391606	\N	\N	\N	\N
12	2	8	11	-4543118940462077968	http://127.77.0.1:18471/large/		\N	1798872776.391606	200	lenTrunc	2	7168	529	<urn:uuid:b11fcf21-92c8-4f08-9c37-798a537171ae>	2027-01-02T06:52:56.389760Z	0	text/html	sha1:F5UCR5726WDQ3BID4SO7CL57E4GA4H4Q	957	1000	length	\N	\N	\N	\N	f	html	/large/	f	f	1798872776.391606	\N	\N	\N	\N
20	3	9	25	3637925478510857396	http://127.77.0.1:18471/robots.txt	P	http://127.77.0.1:18471/forbidden/	1798872779.494676	200	duplicate:digest	3	556	613	<urn:uuid:ca846a7e-5261-477d-bac9-02a552d575eb>	2027-01-02T06:52:59.479359Z	4	text/plain	sha1:TPDHOBA5IOSTX7ZY77WY2ASJORYTJ4LH	34	78	\N	\N	\N	\N	1	f	\N	\N	f	f	1798872779.494676	\N	\N	\N	\N
24	3	12	21	-1852048404957004227	http://127.77.0.1:18471/private/		\N	1798872779.526657	-9998	robotExcluded	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	f	\N	\N	f	f	1798872779.526657	\N	\N	\N	\N
22	3	10	19	-4966795896724880760	http://127.77.0.1:18471/broken/		\N	1798872779.526657	500		3	2930	501	<urn:uuid:efe6e84b-6936-4e67-a710-749cd6efbdda>	2027-01-02T06:52:59.521663Z	1	text/html	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	23	66	\N	\N	\N	\N	\N	f	\N	\N	f	f	1798872779.526657	\N	\N	\N	\N
21	3	9	18	6449997863999190373	http://127.77.0.1:18471/forbidden/		\N	1798872779.526657	403	duplicate:digest	3	1741	613	<urn:uuid:75f39901-cfbc-42ef-940f-88b90279e59a>	2027-01-02T06:52:59.519101Z	1	text/html	sha1:VARIGWJQ5HTI2L4ODBO54U5RJQYLS22R	26	69	\N	\N	\N	\N	6	f	html	/forbidden/	f	f	1798872779.526657	\N	\N	\N	\N
23	3	11	20	-1665114203604995711	http://127.77.0.1:18471/challenged/		\N	1798872779.526657	200	duplicate:digest	3	4004	615	<urn:uuid:1e133b9a-58d6-4c61-bef8-f97373525b08>	2027-01-02T06:52:59.522370Z	0	text/html	sha1:3SHQGN4CZQYBKVJBIWUGKQLTJ6EA5L5G	63	106	\N	\N	\N	\N	8	f	html	/challenged/	f	f	1798872779.526657	\N	\N	\N	\N
25	3	13	22	-2933525492823778181	http://127.77.0.1:18471/busy-once/		\N	1798872779.526657	200	duplicate:digest	3	5197	613	<urn:uuid:a5aaea48-200d-40b9-b34d-62101395c625>	2027-01-02T06:52:59.523217Z	0	text/html	sha1:7NIIS6DWWRA4O2B4YFKCXWK3LDXGHHMK	26	69	\N	\N	\N	\N	17	f	html	/busy-once/	f	f	1798872779.526657	\N	\N	\N	\N
26	3	14	23	2344889433715114050	http://127.77.0.1:18471/limited/		\N	1798872779.526657	200	duplicate:digest	3	6384	612	<urn:uuid:23d3435b-116c-4ce4-b09e-e617de7dd4ac>	2027-01-02T06:52:59.523661Z	0	text/html	sha1:PDM26RYTE7Q7M3ULDFG36JGLH4ZE6DBJ	78	121	\N	\N	\N	\N	11	f	html	/limited/	f	f	1798872779.526657	\N	\N	\N	\N
27	3	15	24	-4543118940462077968	http://127.77.0.1:18471/large/		\N	1798872779.526657	200	lenTrunc	3	7568	528	<urn:uuid:476e2bad-feaf-4b69-a172-e184a90562f7>	2027-01-02T06:52:59.524049Z	0	text/html	sha1:F5UCR5726WDQ3BID4SO7CL57E4GA4H4Q	957	1000	length	\N	\N	\N	\N	f	html	/large/	f	f	1798872779.526657	\N	\N	\N	\N
28	3	11	26	-8000388307077258889	http://127.77.0.1:18471/challenged/a	L	http://127.77.0.1:18471/challenged/	1798872779.575882	403	challenge,duplicate:digest	3	8663	619	<urn:uuid:5d67fbad-4128-4c73-9252-17f701a74df9>	2027-01-02T06:52:59.571905Z	1	text/html	sha1:6CQEUIOHY62QBWHW76Z2UWBCHQWBQT4W	93	136	\N	\N	\N	\N	13	f	\N	\N	f	f	1798872779.575882	\N	\N	\N	\N
29	3	11	27	-6613149080348263693	http://127.77.0.1:18471/challenged/b	L	http://127.77.0.1:18471/challenged/	1798872779.575882	403	challenge,duplicate:digest	3	9868	614	<urn:uuid:3e9fe879-2776-4889-9ea1-bd13e2c8df36>	2027-01-02T06:52:59.573154Z	0	text/html	sha1:6CQEUIOHY62QBWHW76Z2UWBCHQWBQT4W	93	136	\N	\N	\N	\N	14	f	\N	\N	f	f	1798872779.575882	\N	\N	\N	\N
30	3	14	28	2304576755048091690	http://127.77.0.1:18471/limited/a	L	http://127.77.0.1:18471/limited/	1798872779.575882	200	duplicate:digest	3	11068	612	<urn:uuid:ea591e93-146e-4753-b090-a15454cff4ec>	2027-01-02T06:52:59.573742Z	0	text/html	sha1:A3WBV5QSCN3IOIBEYGNMLQFBTSH2ACXS	25	68	\N	\N	\N	\N	15	f	html	/limited/a	f	f	1798872779.575882	\N	\N	\N	\N
31	3	10	19	-4966795896724880760	http://127.77.0.1:18471/broken/		\N	1798872779.682172	500	2t	3	12264	504	<urn:uuid:20560f8c-5de6-4b3b-8396-94062e49d639>	2027-01-02T06:52:59.679945Z	1	text/html	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	23	66	\N	\N	\N	\N	\N	f	\N	\N	f	f	1798872779.682172	\N	\N	\N	\N
32	3	10	19	-4966795896724880760	http://127.77.0.1:18471/broken/		\N	1798872780.095551	500	3t	3	13342	501	<urn:uuid:50e1d216-83f5-41e7-9a14-524fcd63a27a>	2027-01-02T06:53:00.093471Z	1	text/html	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	23	66	\N	\N	\N	\N	\N	f	\N	\N	f	f	1798872780.095551	\N	\N	\N	\N
33	3	10	19	-4966795896724880760	http://127.77.0.1:18471/broken/		\N	1798872781.729093	500	4t	3	14413	504	<urn:uuid:3336739f-86a2-4093-b883-db2757707491>	2027-01-02T06:53:01.727229Z	1	text/html	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	23	66	\N	\N	\N	\N	\N	f	html	/broken/	f	f	1798872781.729093	\N	\N	\N	\N
34	4	16	32	3637925478510857396	http://127.77.0.1:18471/robots.txt	P	http://127.77.0.1:18471/members/	1798872782.777366	200	duplicate:digest	4	559	614	<urn:uuid:b717eff7-c8fd-4fac-8cf8-ed573bfce5d3>	2027-01-02T06:53:02.766215Z	2	text/plain	sha1:TPDHOBA5IOSTX7ZY77WY2ASJORYTJ4LH	34	78	\N	\N	\N	\N	1	f	\N	\N	f	f	1798872782.777366	\N	\N	\N	\N
35	4	16	31	-8627950587177467096	http://127.77.0.1:18471/members/		\N	1798872782.797189	200		4	1777	562	<urn:uuid:db67cb9b-0596-4511-b41e-cfd57adbafa6>	2027-01-02T06:53:02.793981Z	1	text/html	sha1:ZKLFESEFFIGYV2757A2AL3CIVUT2WSBT	42	144	\N	\N	\N	\N	\N	t	html	/members/	f	f	1798872782.797189	\N	\N	\N	\N
36	4	16	33	-5395975571357114823	http://127.77.0.1:18471/members/a	L	http://127.77.0.1:18471/members/	1798872782.911702	200		4	2941	568	<urn:uuid:7f144eb4-ad54-47e4-9626-9d2e0ec8146a>	2027-01-02T06:53:02.908495Z	1	text/html	sha1:Z22UWTGPADNF6BTHMFZMHP7LEJFPLV4N	61	163	\N	\N	\N	\N	\N	t	html	/members/a	f	f	1798872782.911702	\N	6938636268361092522	\N	\N
\.



COPY public.cdx (key, "timestamp", url, mime, status, digest, redirect, length, start, filename) FROM stdin;
1,0,77,127:18471)/robots.txt	20270102065255	http://127.77.0.1:18471/robots.txt	text/plain	200	sha1:TPDHOBA5IOSTX7ZY77WY2ASJORYTJ4LH	\N	522	551	done-20270102065255-00001-e20dac9d.warc.gz
1,0,77,127:18471)/done	20270102065255	http://127.77.0.1:18471/done/	text/html	200	sha1:EQ3FAMIYUSQCIOBXJRRHO7QZL2LANNP7	\N	526	1643	done-20270102065255-00001-e20dac9d.warc.gz
1,0,77,127:18471)/done/a	20270102065255	http://127.77.0.1:18471/done/a	text/html	200	sha1:UDDHDJ225RQH3Z3CV6BE7SQU6AX6BXAT	\N	497	2740	done-20270102065255-00001-e20dac9d.warc.gz
1,0,77,127:18471)/done/missing	20270102065255	http://127.77.0.1:18471/done/missing	text/html	404	sha1:O5UXS3WEKBVM2PBFVVCQFFGKWZON7YUR	\N	505	3816	done-20270102065255-00001-e20dac9d.warc.gz
1,0,77,127:18471)/robots.txt	20270102065256	http://127.77.0.1:18471/robots.txt	warc/revisit	200	sha1:TPDHOBA5IOSTX7ZY77WY2ASJORYTJ4LH	\N	613	557	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/forbidden	20270102065256	http://127.77.0.1:18471/forbidden/	text/html	403	sha1:VARIGWJQ5HTI2L4ODBO54U5RJQYLS22R	\N	503	1743	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/broken	20270102065256	http://127.77.0.1:18471/broken/	text/html	500	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	\N	502	2821	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/challenged	20270102065256	http://127.77.0.1:18471/challenged/	text/html	200	sha1:3SHQGN4CZQYBKVJBIWUGKQLTJ6EA5L5G	\N	527	3892	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/busy-once	20270102065256	http://127.77.0.1:18471/busy-once/	text/html	502	sha1:7NIIS6DWWRA4O2B4YFKCXWK3LDXGHHMK	\N	503	4995	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/limited	20270102065256	http://127.77.0.1:18471/limited/	text/html	200	sha1:PDM26RYTE7Q7M3ULDFG36JGLH4ZE6DBJ	\N	525	6071	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/large	20270102065256	http://127.77.0.1:18471/large/	text/html	200	sha1:F5UCR5726WDQ3BID4SO7CL57E4GA4H4Q	\N	529	7168	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/challenged/a	20270102065256	http://127.77.0.1:18471/challenged/a	text/html	403	sha1:6CQEUIOHY62QBWHW76Z2UWBCHQWBQT4W	\N	573	8267	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/challenged/b	20270102065256	http://127.77.0.1:18471/challenged/b	text/html	403	sha1:6CQEUIOHY62QBWHW76Z2UWBCHQWBQT4W	\N	570	9428	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/limited/a	20270102065256	http://127.77.0.1:18471/limited/a	text/html	200	sha1:A3WBV5QSCN3IOIBEYGNMLQFBTSH2ACXS	\N	503	10584	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/broken	20270102065256	http://127.77.0.1:18471/broken/	text/html	500	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	\N	501	11672	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/busy-once	20270102065256	http://127.77.0.1:18471/busy-once/	text/html	200	sha1:7NIIS6DWWRA4O2B4YFKCXWK3LDXGHHMK	\N	503	12743	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/broken	20270102065256	http://127.77.0.1:18471/broken/	text/html	500	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	\N	502	13821	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/broken	20270102065258	http://127.77.0.1:18471/broken/	text/html	500	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	\N	503	14894	troubled-20270102065256-00001-343ed256.warc.gz
1,0,77,127:18471)/robots.txt	20270102065259	http://127.77.0.1:18471/robots.txt	warc/revisit	200	sha1:TPDHOBA5IOSTX7ZY77WY2ASJORYTJ4LH	\N	613	556	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/forbidden	20270102065259	http://127.77.0.1:18471/forbidden/	warc/revisit	403	sha1:VARIGWJQ5HTI2L4ODBO54U5RJQYLS22R	\N	613	1741	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/broken	20270102065259	http://127.77.0.1:18471/broken/	text/html	500	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	\N	501	2930	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/challenged	20270102065259	http://127.77.0.1:18471/challenged/	warc/revisit	200	sha1:3SHQGN4CZQYBKVJBIWUGKQLTJ6EA5L5G	\N	615	4004	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/busy-once	20270102065259	http://127.77.0.1:18471/busy-once/	warc/revisit	200	sha1:7NIIS6DWWRA4O2B4YFKCXWK3LDXGHHMK	\N	613	5197	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/limited	20270102065259	http://127.77.0.1:18471/limited/	warc/revisit	200	sha1:PDM26RYTE7Q7M3ULDFG36JGLH4ZE6DBJ	\N	612	6384	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/large	20270102065259	http://127.77.0.1:18471/large/	text/html	200	sha1:F5UCR5726WDQ3BID4SO7CL57E4GA4H4Q	\N	528	7568	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/challenged/a	20270102065259	http://127.77.0.1:18471/challenged/a	warc/revisit	403	sha1:6CQEUIOHY62QBWHW76Z2UWBCHQWBQT4W	\N	619	8663	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/challenged/b	20270102065259	http://127.77.0.1:18471/challenged/b	warc/revisit	403	sha1:6CQEUIOHY62QBWHW76Z2UWBCHQWBQT4W	\N	614	9868	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/limited/a	20270102065259	http://127.77.0.1:18471/limited/a	warc/revisit	200	sha1:A3WBV5QSCN3IOIBEYGNMLQFBTSH2ACXS	\N	612	11068	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/broken	20270102065259	http://127.77.0.1:18471/broken/	text/html	500	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	\N	504	12264	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/broken	20270102065300	http://127.77.0.1:18471/broken/	text/html	500	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	\N	501	13342	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/broken	20270102065301	http://127.77.0.1:18471/broken/	text/html	500	sha1:MGWQ6ZBDDBHUYXAUCEVX5VWBGYHHDZK2	\N	504	14413	pruned-20270102065259-00001-32ab51a6.warc.gz
1,0,77,127:18471)/robots.txt	20270102065302	http://127.77.0.1:18471/robots.txt	warc/revisit	200	sha1:TPDHOBA5IOSTX7ZY77WY2ASJORYTJ4LH	\N	614	559	unfinished-20270102065302-00001-278173f6.warc.gz
1,0,77,127:18471)/members	20270102065302	http://127.77.0.1:18471/members/	text/html	200	sha1:ZKLFESEFFIGYV2757A2AL3CIVUT2WSBT	\N	562	1777	unfinished-20270102065302-00001-278173f6.warc.gz
1,0,77,127:18471)/members/a	20270102065302	http://127.77.0.1:18471/members/a	text/html	200	sha1:Z22UWTGPADNF6BTHMFZMHP7LEJFPLV4N	\N	568	2941	unfinished-20270102065302-00001-278173f6.warc.gz
\.



COPY public.changes (id, launch_id, made_at, action, detail, holder) FROM stdin;
\.



COPY public.cookies (launch_id, domain, key, cookie, set_at) FROM stdin;
4	127.77.0.1	625286197183864258	hirsel-sealed.6e717825.yPXhrhGAGO8etq2SaoKUDze5F89a8NnuhY8lgUwfyiFTr8oPymNvvkbsW-zxgJRi4VmyXoR-2Uk9cCy2rOuMLW60o_YLD-lj0DVJruVbC8NnKpCVtgzs3jr0pZJ2CtJCtl9SyYRHJGV1xRm4btBYGtCS6S5AngCHnKvDWWg-xekS0ef3Jx2b3klApJhY7FspLbs0BA5uI1b3YbH9UeZYmVzJY_P-ER-jBiRJ7Y8Osg0	1798872782.797189
\.



COPY public.cpu_profiles (id, agent_id, seconds, asked_at, result) FROM stdin;
\.



COPY public.crawl_requests (seed_id, launch_id, key, appid, crawlid, spider, attrs, domain_max_pages, expires, expired, to_announce) FROM stdin;
\.



COPY public.documents (id, key, sighting, job_id, state, reason, facts, target_id, found_at, due_at, issued_at) FROM stdin;
\.



COPY public.domain_logins (domain, login_url, login_test) FROM stdin;
\.



COPY public.domain_pages (launch_id, domain, pages) FROM stdin;
\.



COPY public.domain_users (domain, username, password, working) FROM stdin;
\.



COPY public.domains (launch_id, domain, seed_id, subdomains) FROM stdin;
\.



COPY public.families (launch_id, seed_id, family, state) FROM stdin;
\.



COPY public.fetch_totals (outcome, items, bytes) FROM stdin;
\.



COPY public.host_counts (launch_id, admitted, refused) FROM stdin;
\.



COPY public.host_groups (host, token) FROM stdin;
\.



COPY public.hosts (launch_id, host, url, via, refused_by) FROM stdin;
\.



COPY public.inputs (launch_id, name, content) FROM stdin;
1	done.yaml	\\x7b0a20226964223a2022646f6e65222c0a202264656c6179223a20302c0a202272657472795f64656c6179223a20302e312c0a202272656e646572223a20226e65766572222c0a20227365656473223a205b0a202022687474703a2f2f3132372e37372e302e313a31383437312f646f6e652f220a205d0a7d
2	troubled.yaml	\\x7b0a20226964223a202274726f75626c6564222c0a202264656c6179223a20302c0a202272657472795f64656c6179223a20302e312c0a202272656e646572223a20226e65766572222c0a20227365656473223a205b0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f666f7262696464656e2f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f62726f6b656e2f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f6368616c6c656e6765642f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f707269766174652f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f627573792d6f6e63652f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f6c696d697465642f222c0a20202022706f6c696379223a207b0a20202020226c696d697473223a207b0a2020202020226d61785f6974656d73223a20320a202020207d0a2020207d0a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f6c617267652f222c0a202020226d61785f73697a65223a20313030300a20207d0a205d0a7d
3	pruned.yaml	\\x7b0a20226964223a20227072756e6564222c0a202264656c6179223a20302c0a202272657472795f64656c6179223a20302e312c0a202272656e646572223a20226e65766572222c0a20227365656473223a205b0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f666f7262696464656e2f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f62726f6b656e2f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f6368616c6c656e6765642f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f707269766174652f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f627573792d6f6e63652f220a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f6c696d697465642f222c0a20202022706f6c696379223a207b0a20202020226c696d697473223a207b0a2020202020226d61785f6974656d73223a20320a202020207d0a2020207d0a20207d2c0a20207b0a2020202275726c223a2022687474703a2f2f3132372e37372e302e313a31383437312f6c617267652f222c0a202020226d61785f73697a65223a20313030300a20207d0a205d0a7d
4	unfinished.yaml	\\x7b0a20226964223a2022756e66696e6973686564222c0a202264656c6179223a20302c0a202272657472795f64656c6179223a20302e312c0a202272656e646572223a20226e65766572222c0a20227365656473223a205b0a202022687474703a2f2f7878787878403132372e37372e302e313a31383437312f6d656d626572732f220a205d0a7d
\.



COPY public.jobs (id, name, tags, created_at) FROM stdin;
done	done	[]	1798872774.956075
troubled	troubled	[]	1798872776.268558
pruned	pruned	[]	1798872779.39397
unfinished	unfinished	[]	1798872782.516265
\.



COPY public.judged_launches (launch_id, ended_at) FROM stdin;
\.



COPY public.launch_checks (launch_id, due_at, issued_at, checked_at) FROM stdin;
1	\N	\N	1798872775.779479
2	\N	\N	1798872778.841972
3	\N	\N	1798872781.988624
4	1798872782.516265	\N	0
\.



COPY public.launch_rates (launch_id, step, items, bytes, errors) FROM stdin;
\.



COPY public.launcher_errors (place, source, error, since, seen_at) FROM stdin;
\.



COPY public.launches (id, job_id, number, name, folder, state, settings, metadata, fingerprint, defaults_id, started_at, ended_at, paused_at, deadline, attended_until, stopped_by, sealing, logged, items, bytes, last_sent_seed, last_sent_capture, last_sent_document, checkpointed_at) FROM stdin;
4	unfinished	1	unfinished	jobs/unfinished/0001-20270102T065302Z	interrupted	{"max_claimed_sites":null,"job_limits":{"max_duration":null,"max_items":null,"max_bytes":null},"schedule":null,"domains":null,"spider":"link","results_queue":null,"expires":null,"attrs":null}	{}	192e4624dcc1f9279c1df28486297458d0a64b15039e125ce0f903eaa6948631	8	1798872782.516265	\N	1798872783.028484	\N	1798872792.667796	\N	f	f	2	307	0	0	0	\N
1	done	1	done	jobs/done/0001-20270102T065254Z	finished	{"max_claimed_sites":null,"job_limits":{"max_duration":null,"max_items":null,"max_bytes":null},"schedule":null,"domains":null,"spider":"link","results_queue":null,"expires":null,"attrs":null}	{}	d04403ccfe6dc95b7f70a031544b48bb47639cb238f72493205afc17ae907a34	1	1798872774.956075	1798872775.61903	\N	\N	1798872785.067783	\N	t	t	3	242	0	0	0	1798872786.278913
2	troubled	1	troubled	jobs/troubled/0001-20270102T065256Z	finished	{"max_claimed_sites":null,"job_limits":{"max_duration":null,"max_items":null,"max_bytes":null},"schedule":null,"domains":null,"spider":"link","results_queue":null,"expires":null,"attrs":null}	{}	59791fca4f4d3b298433c164378da3c43fa958afc30eac3291db78b714a029cf	2	1798872776.268558	1798872778.62265	\N	\N	1798872788.386257	\N	t	t	9	2038	0	0	0	\N
3	pruned	1	pruned	jobs/pruned/0001-20270102T065259Z	finished	{"max_claimed_sites":null,"job_limits":{"max_duration":null,"max_items":null,"max_bytes":null},"schedule":null,"domains":null,"spider":"link","results_queue":null,"expires":null,"attrs":null}	{}	59791fca4f4d3b298433c164378da3c43fa958afc30eac3291db78b714a029cf	5	1798872779.39397	1798872781.745522	\N	\N	1798872791.535272	\N	t	t	9	1969	0	0	0	\N
\.



COPY public.leases (id, launch_id, origin_id, token, address, priority, delay, offered_at, worker, expires_at) FROM stdin;
\.



COPY public.node_samples (id, node, at, resources) FROM stdin;
1	sample	1798872777.875916	{"cpu":19.0,"cores":2,"memory_used":857452544,"memory_total":25273532416,"disk_used":13863198720,"disk_free":83930095616,"disk_total":270553174016,"received_per_second":188329,"sent_per_second":188329,"node":"sample","at":"2027-01-02T06:52:57.876000Z","agents":6,"leases":0}
2	sample	1798872777.890773	{"cpu":5.0,"cores":2,"memory_used":857419776,"memory_total":25273532416,"disk_used":13863231488,"disk_free":83930062848,"disk_total":270553174016,"received_per_second":154735,"sent_per_second":154735,"node":"sample","at":"2027-01-02T06:52:57.891000Z","agents":6,"leases":0}
3	sample	1798872780.972373	{"cpu":10.0,"cores":2,"memory_used":859717632,"memory_total":25273532416,"disk_used":13863346176,"disk_free":83929948160,"disk_total":270553174016,"received_per_second":227667,"sent_per_second":227667,"node":"sample","at":"2027-01-02T06:53:00.972000Z","agents":6,"leases":0}
4	sample	1798872784.117686	{"cpu":9.5,"cores":2,"memory_used":804872192,"memory_total":25273532416,"disk_used":13863448576,"disk_free":83929845760,"disk_total":270553174016,"received_per_second":29202,"sent_per_second":29202,"node":"sample","at":"2027-01-02T06:53:04.118000Z","agents":1,"leases":1}
\.



COPY public.nodes (name, url, key, started_at) FROM stdin;
\.



COPY public.origins (id, launch_id, origin, host, token, address, state, priority, served_at, snoozed_until, robots_asked, robots_at, robots, robots_error, crawl_delay, failures, failing_since, trouble, waited, to_render) FROM stdin;
1	1	http://127.77.0.1:18471	127.77.0.1	127.77.0.1	127.77.0.1	idle	0	1798872775.183561	\N	f	1798872775.088017	User-agent: *\nDisallow: /private/\n	\N	\N	0	\N	\N	0	f
2	2	http://127.77.0.1:18471	127.77.0.1	127.77.0.1	127.77.0.1	idle	0	1798872778.588577	\N	f	1798872776.368112	User-agent: *\nDisallow: /private/\n	\N	\N	0	\N	\N	0	f
4	4	http://127.77.0.1:18471	127.77.0.1	127.77.0.1	127.77.0.1	ready	50	1798872783.017695	\N	f	1798872782.777366	User-agent: *\nDisallow: /private/\n	\N	\N	0	\N	\N	0	f
3	3	http://127.77.0.1:18471	127.77.0.1	127.77.0.1	127.77.0.1	idle	0	1798872781.716014	\N	f	1798872779.494676	\N	\N	\N	0	\N	\N	0	f
\.



COPY public.package_files (id, package_id, name, kind, path, warc_id, source, ark, size, sha512, stored, cleared, scanner, scanned_at) FROM stdin;
1	1	done-20270102065255-00001-e20dac9d.warc.gz	warc	warcs/done/done-20270102065255-00001-e20dac9d.warc.gz	1	\N	\N	4906	\N	f	f	\N	\N
\.



COPY public.packages (id, name, stream, number, job_id, launch_id, launch_number, folder, store, stores, stage, log_after, log_until, started_at, created_at, updated_at, dropped_at, merged_at, due_at, issued_at, holder, held_until, node, access_nodes, waiting, awaited, stopped, parked, notes, delete_local, accept_losses) FROM stdin;
1	done-cp00001-20270102065306	done	1	done	1	1	jobs/done/0001-20270102T065254Z	@PLACE@/store		checkpoint	0	4	1798872786.278913	1798872786.278913	1798872786.278913	\N	\N	0	1798872786.278913	\N	0	\N		\N	f	\N	f		f	f
\.



COPY public.parses (capture_id, launch_id, spider, state, issued_at, reason, items, links) FROM stdin;
\.



COPY public.profiles (id, launch_id, settings) FROM stdin;
1	1	{"scope":{"covers":"prefix","accepts":[],"blocks":[],"max_hops":null,"max_hops_off":0},"policy":{"name":null,"replaces_automatic_rule":false,"limits":{"max_duration":null,"max_items":null,"max_bytes":null,"max_cost":null},"url_rules":[],"mime_type_rules":[],"proxy_rules":[],"robots_txt":{"usage":"OBEY","read_sitemaps":true,"obey_crawl_delay":true},"url_normalization":{"enabled":true,"strip_parameters":["JSESSIONID","PHPSESSID"]},"user_agents":[],"authentication":{"enabled":false},"captcha_solver_id":null},"time_limit":null,"ignore_robots":false,"sitemaps":true,"user_agent":null,"proxy":null,"proxy_ranges":null,"warcprox_meta":null,"delay":0.0,"retry_delay":0.1,"idle_timeout":20.0,"fetch_timeout":3600.0,"max_size":4294967296,"dedup":true,"render":"never","render_timeout":60.0,"resolve":{},"allow_private":[],"priority":null,"recrawl_after":null,"conditional":false,"detect_traps":true,"watched":false,"document_prefix":null,"video_capture":"ENABLE_VIDEO_CAPTURE","behavior":null,"behavior_parameters":{},"username":null,"password":null,"login_url":null,"login_test":null,"cookies":null}
2	2	{"scope":{"covers":"prefix","accepts":[],"blocks":[],"max_hops":null,"max_hops_off":0},"policy":{"name":null,"replaces_automatic_rule":false,"limits":{"max_duration":null,"max_items":null,"max_bytes":null,"max_cost":null},"url_rules":[],"mime_type_rules":[],"proxy_rules":[],"robots_txt":{"usage":"OBEY","read_sitemaps":true,"obey_crawl_delay":true},"url_normalization":{"enabled":true,"strip_parameters":["JSESSIONID","PHPSESSID"]},"user_agents":[],"authentication":{"enabled":false},"captcha_solver_id":null},"time_limit":null,"ignore_robots":false,"sitemaps":true,"user_agent":null,"proxy":null,"proxy_ranges":null,"warcprox_meta":null,"delay":0.0,"retry_delay":0.1,"idle_timeout":20.0,"fetch_timeout":3600.0,"max_size":4294967296,"dedup":true,"render":"never","render_timeout":60.0,"resolve":{},"allow_private":[],"priority":null,"recrawl_after":null,"conditional":false,"detect_traps":true,"watched":false,"document_prefix":null,"video_capture":"ENABLE_VIDEO_CAPTURE","behavior":null,"behavior_parameters":{},"username":null,"password":null,"login_url":null,"login_test":null,"cookies":null}
3	2	{"scope":{"covers":"prefix","accepts":[],"blocks":[],"max_hops":null,"max_hops_off":0},"policy":{"name":null,"replaces_automatic_rule":false,"limits":{"max_duration":null,"max_items":null,"max_bytes":null,"max_cost":null},"url_rules":[],"mime_type_rules":[],"proxy_rules":[],"robots_txt":{"usage":"OBEY","read_sitemaps":true,"obey_crawl_delay":true},"url_normalization":{"enabled":true,"strip_parameters":["JSESSIONID","PHPSESSID"]},"user_agents":[],"authentication":{"enabled":false},"captcha_solver_id":null},"time_limit":null,"ignore_robots":false,"sitemaps":true,"user_agent":null,"proxy":null,"proxy_ranges":null,"warcprox_meta":null,"delay":0.0,"retry_delay":0.1,"idle_timeout":20.0,"fetch_timeout":3600.0,"max_size":1000,"dedup":true,"render":"never","render_timeout":60.0,"resolve":{},"allow_private":[],"priority":null,"recrawl_after":null,"conditional":false,"detect_traps":true,"watched":false,"document_prefix":null,"video_capture":"ENABLE_VIDEO_CAPTURE","behavior":null,"behavior_parameters":{},"username":null,"password":null,"login_url":null,"login_test":null,"cookies":null}
4	2	{"scope":{"covers":"prefix","accepts":[],"blocks":[],"max_hops":null,"max_hops_off":0},"policy":{"name":null,"replaces_automatic_rule":false,"limits":{"max_duration":null,"max_items":2,"max_bytes":null,"max_cost":null},"url_rules":[],"mime_type_rules":[],"proxy_rules":[],"robots_txt":{"usage":"OBEY","read_sitemaps":true,"obey_crawl_delay":true},"url_normalization":{"enabled":true,"strip_parameters":["JSESSIONID","PHPSESSID"]},"user_agents":[],"authentication":{"enabled":false},"captcha_solver_id":null},"time_limit":null,"ignore_robots":false,"sitemaps":true,"user_agent":null,"proxy":null,"proxy_ranges":null,"warcprox_meta":null,"delay":0.0,"retry_delay":0.1,"idle_timeout":20.0,"fetch_timeout":3600.0,"max_size":4294967296,"dedup":true,"render":"never","render_timeout":60.0,"resolve":{},"allow_private":[],"priority":null,"recrawl_after":null,"conditional":false,"detect_traps":true,"watched":false,"document_prefix":null,"video_capture":"ENABLE_VIDEO_CAPTURE","behavior":null,"behavior_parameters":{},"username":null,"password":null,"login_url":null,"login_test":null,"cookies":null}
5	3	{"scope":{"covers":"prefix","accepts":[],"blocks":[],"max_hops":null,"max_hops_off":0},"policy":{"name":null,"replaces_automatic_rule":false,"limits":{"max_duration":null,"max_items":null,"max_bytes":null,"max_cost":null},"url_rules":[],"mime_type_rules":[],"proxy_rules":[],"robots_txt":{"usage":"OBEY","read_sitemaps":true,"obey_crawl_delay":true},"url_normalization":{"enabled":true,"strip_parameters":["JSESSIONID","PHPSESSID"]},"user_agents":[],"authentication":{"enabled":false},"captcha_solver_id":null},"time_limit":null,"ignore_robots":false,"sitemaps":true,"user_agent":null,"proxy":null,"proxy_ranges":null,"warcprox_meta":null,"delay":0.0,"retry_delay":0.1,"idle_timeout":20.0,"fetch_timeout":3600.0,"max_size":4294967296,"dedup":true,"render":"never","render_timeout":60.0,"resolve":{},"allow_private":[],"priority":null,"recrawl_after":null,"conditional":false,"detect_traps":true,"watched":false,"document_prefix":null,"video_capture":"ENABLE_VIDEO_CAPTURE","behavior":null,"behavior_parameters":{},"username":null,"password":null,"login_url":null,"login_test":null,"cookies":null}
6	3	{"scope":{"covers":"prefix","accepts":[],"blocks":[],"max_hops":null,"max_hops_off":0},"policy":{"name":null,"replaces_automatic_rule":false,"limits":{"max_duration":null,"max_items":2,"max_bytes":null,"max_cost":null},"url_rules":[],"mime_type_rules":[],"proxy_rules":[],"robots_txt":{"usage":"OBEY","read_sitemaps":true,"obey_crawl_delay":true},"url_normalization":{"enabled":true,"strip_parameters":["JSESSIONID","PHPSESSID"]},"user_agents":[],"authentication":{"enabled":false},"captcha_solver_id":null},"time_limit":null,"ignore_robots":false,"sitemaps":true,"user_agent":null,"proxy":null,"proxy_ranges":null,"warcprox_meta":null,"delay":0.0,"retry_delay":0.1,"idle_timeout":20.0,"fetch_timeout":3600.0,"max_size":4294967296,"dedup":true,"render":"never","render_timeout":60.0,"resolve":{},"allow_private":[],"priority":null,"recrawl_after":null,"conditional":false,"detect_traps":true,"watched":false,"document_prefix":null,"video_capture":"ENABLE_VIDEO_CAPTURE","behavior":null,"behavior_parameters":{},"username":null,"password":null,"login_url":null,"login_test":null,"cookies":null}
7	3	{"scope":{"covers":"prefix","accepts":[],"blocks":[],"max_hops":null,"max_hops_off":0},"policy":{"name":null,"replaces_automatic_rule":false,"limits":{"max_duration":null,"max_items":null,"max_bytes":null,"max_cost":null},"url_rules":[],"mime_type_rules":[],"proxy_rules":[],"robots_txt":{"usage":"OBEY","read_sitemaps":true,"obey_crawl_delay":true},"url_normalization":{"enabled":true,"strip_parameters":["JSESSIONID","PHPSESSID"]},"user_agents":[],"authentication":{"enabled":false},"captcha_solver_id":null},"time_limit":null,"ignore_robots":false,"sitemaps":true,"user_agent":null,"proxy":null,"proxy_ranges":null,"warcprox_meta":null,"delay":0.0,"retry_delay":0.1,"idle_timeout":20.0,"fetch_timeout":3600.0,"max_size":1000,"dedup":true,"render":"never","render_timeout":60.0,"resolve":{},"allow_private":[],"priority":null,"recrawl_after":null,"conditional":false,"detect_traps":true,"watched":false,"document_prefix":null,"video_capture":"ENABLE_VIDEO_CAPTURE","behavior":null,"behavior_parameters":{},"username":null,"password":null,"login_url":null,"login_test":null,"cookies":null}
8	4	{"scope":{"covers":"prefix","accepts":[],"blocks":[],"max_hops":null,"max_hops_off":0},"policy":{"name":null,"replaces_automatic_rule":false,"limits":{"max_duration":null,"max_items":null,"max_bytes":null,"max_cost":null},"url_rules":[],"mime_type_rules":[],"proxy_rules":[],"robots_txt":{"usage":"OBEY","read_sitemaps":true,"obey_crawl_delay":true},"url_normalization":{"enabled":true,"strip_parameters":["JSESSIONID","PHPSESSID"]},"user_agents":[],"authentication":{"enabled":false},"captcha_solver_id":null},"time_limit":null,"ignore_robots":false,"sitemaps":true,"user_agent":null,"proxy":null,"proxy_ranges":null,"warcprox_meta":null,"delay":0.0,"retry_delay":0.1,"idle_timeout":20.0,"fetch_timeout":3600.0,"max_size":4294967296,"dedup":true,"render":"never","render_timeout":60.0,"resolve":{},"allow_private":[],"priority":null,"recrawl_after":null,"conditional":false,"detect_traps":true,"watched":false,"document_prefix":null,"video_capture":"ENABLE_VIDEO_CAPTURE","behavior":null,"behavior_parameters":{},"username":null,"password":null,"login_url":null,"login_test":null,"cookies":null}
\.



COPY public.pruned_urls (launch_id, key, digest) FROM stdin;
3	2304576755048091690	sha1:A3WBV5QSCN3IOIBEYGNMLQFBTSH2ACXS
\.



COPY public.prunings (launch_id, pruned_at, summary, done) FROM stdin;
3	1798872785.868044	{"counts":{"by_status":[{"name":"200","urls":5,"bytes":1364},{"name":"403","urls":3,"bytes":341},{"name":"500","urls":1,"bytes":264}],"by_type":[{"name":"text/html","urls":9,"bytes":1969}],"by_host":[{"name":"127.77.0.1","urls":9,"bytes":1969}],"bytes_new":1264,"bytes_deduplicated":705,"waited_on":[]},"since_last":null,"rendering":{"pages":{},"by_reason":{},"skipped":{},"templates":[],"failures":[],"rendered":[]},"video":{"found":0,"captured":0,"missed":[],"notes":[]}}	t
\.



COPY public.qa_pages (id, launch_id, run_id, url_key, result, screenshot) FROM stdin;
\.



COPY public.qa_runs (id, launch_id, state, options, tally, started_at, seen_at, ended_at) FROM stdin;
\.



COPY public.rate_limits (token, delay, connections) FROM stdin;
\.



COPY public.read_keys (name, digest, added_at) FROM stdin;
\.



COPY public.refusal_runs (seed_id, run) FROM stdin;
4	{"length":2,"challenges":2,"urls":["http://127.77.0.1:18471/challenged/a","http://127.77.0.1:18471/challenged/b"],"answer":"a challenge page (Cloudflare)"}
11	{"length":2,"challenges":2,"urls":["http://127.77.0.1:18471/challenged/a","http://127.77.0.1:18471/challenged/b"],"answer":"a challenge page (Cloudflare)"}
\.



COPY public.refusals (seed_id, rule, links) FROM stdin;
\.



COPY public.renderers (worker, tabs, trouble, seen_at) FROM stdin;
\.



COPY public.renders (id, launch_id, seed_id, url_id, origin_id, capture_id, url, template, lot, priority, state, why, tries, lease_id, reason, links, found, title, seconds, screen, text_key, screenshot_id, thumbnail_id, dom_id, text_id) FROM stdin;
\.



COPY public.saved (kind, key, name, document, holder, changed_at) FROM stdin;
\.



COPY public.schedules (job_id, place, source, schedule, known_since, changed_at, next_due, checked_at, retired) FROM stdin;
\.



COPY public.seed_checks (launch_id, seed_id, arrived) FROM stdin;
1	1	t
2	2	t
2	3	t
2	4	t
2	5	f
2	6	t
2	7	t
2	8	t
3	9	t
3	10	t
3	11	t
3	12	f
3	13	t
3	14	t
3	15	t
\.



COPY public.seeds (id, launch_id, profile_id, url, url_key, given, userinfo, metadata, source, landings, opened, front_id, front_depth, started_at, deadline, claimed_until, stopped_by, items, bytes, ran_for, render_asked, report, found) FROM stdin;
1	1	1	http://127.77.0.1:18471/done/	-728040297332155287	http://127.77.0.1:18471/done/	\N	\N	\N	\N	\N	1	0	1798872775.052174	\N	\N	\N	3	242	\N	f	\N	f
5	2	2	http://127.77.0.1:18471/private/	-1852048404957004227	http://127.77.0.1:18471/private/	\N	\N	\N	\N	\N	8	0	1798872776.382656	\N	\N	\N	0	0	\N	f	\N	f
2	2	2	http://127.77.0.1:18471/forbidden/	6449997863999190373	http://127.77.0.1:18471/forbidden/	\N	\N	\N	\N	\N	5	0	1798872776.343174	\N	\N	\N	1	69	\N	f	\N	f
9	3	5	http://127.77.0.1:18471/forbidden/	6449997863999190373	http://127.77.0.1:18471/forbidden/	\N	\N	\N	\N	\N	18	0	1798872779.470652	\N	\N	\N	1	69	\N	f	{"url":"http://127.77.0.1:18471/forbidden/","outcome":"blocked","reason":"the server answered 403","limit":null,"left":0,"captured":0,"still_fresh":0,"moved_to":[],"urls":{"fetched":1},"bytes":69,"refused_links":{},"metadata":{},"never_arrived":false,"usual_yield":null,"login":null,"id":9}	f
10	3	5	http://127.77.0.1:18471/broken/	-4966795896724880760	http://127.77.0.1:18471/broken/	\N	\N	\N	\N	\N	19	0	1798872779.514777	\N	\N	\N	1	264	\N	f	{"url":"http://127.77.0.1:18471/broken/","outcome":"failed","reason":"the server answered 500","limit":null,"left":0,"captured":0,"still_fresh":0,"moved_to":[],"urls":{"fetched":1},"bytes":264,"refused_links":{},"metadata":{},"never_arrived":false,"usual_yield":null,"login":null,"id":10}	f
8	2	3	http://127.77.0.1:18471/large/	-4543118940462077968	http://127.77.0.1:18471/large/	\N	\N	\N	\N	\N	11	0	1798872776.382656	\N	\N	\N	1	1000	\N	f	\N	f
4	2	2	http://127.77.0.1:18471/challenged/	-1665114203604995711	http://127.77.0.1:18471/challenged/	\N	\N	\N	\N	\N	7	0	1798872776.382656	\N	\N	\N	3	378	\N	f	\N	f
11	3	5	http://127.77.0.1:18471/challenged/	-1665114203604995711	http://127.77.0.1:18471/challenged/	\N	\N	\N	\N	\N	20	0	1798872779.514777	\N	\N	\N	3	378	\N	f	{"url":"http://127.77.0.1:18471/challenged/","outcome":"blocked","reason":"no inner page was given: 2 refused, as with a challenge page (Cloudflare)","limit":null,"left":0,"captured":1,"still_fresh":0,"moved_to":[],"urls":{"fetched":3},"bytes":378,"refused_links":{},"metadata":{},"never_arrived":false,"usual_yield":null,"login":null,"id":11}	f
7	2	4	http://127.77.0.1:18471/limited/	2344889433715114050	http://127.77.0.1:18471/limited/	\N	\N	\N	\N	\N	10	0	1798872776.382656	\N	\N	max_items	2	189	0.057324886322021484	f	\N	f
12	3	5	http://127.77.0.1:18471/private/	-1852048404957004227	http://127.77.0.1:18471/private/	\N	\N	\N	\N	\N	21	0	1798872779.514777	\N	\N	\N	0	0	\N	f	{"url":"http://127.77.0.1:18471/private/","outcome":"blocked","reason":"robots.txt forbids it","limit":null,"left":0,"captured":0,"still_fresh":0,"moved_to":[],"urls":{"forbidden":1},"bytes":0,"refused_links":{},"metadata":{},"never_arrived":true,"usual_yield":null,"login":null,"id":12}	f
6	2	2	http://127.77.0.1:18471/busy-once/	-2933525492823778181	http://127.77.0.1:18471/busy-once/	\N	\N	\N	\N	\N	9	0	1798872776.382656	\N	\N	\N	1	138	\N	f	\N	f
3	2	2	http://127.77.0.1:18471/broken/	-4966795896724880760	http://127.77.0.1:18471/broken/	\N	\N	\N	\N	\N	6	0	1798872776.382656	\N	\N	\N	1	264	\N	f	\N	f
16	4	8	http://127.77.0.1:18471/members/	-8338585577514184796	http://xxxxx@127.77.0.1:18471/members/	hirsel-sealed.6e717825.p3HkTfYZS0qaoY4jkPmHfSMTXuzdjHeaCm-FZbz95QHk0l3tofSm-2moojoYh7Ku	\N	\N	\N	\N	31	0	1798872782.676134	\N	\N	\N	2	307	\N	f	\N	f
13	3	5	http://127.77.0.1:18471/busy-once/	-2933525492823778181	http://127.77.0.1:18471/busy-once/	\N	\N	\N	\N	\N	22	0	1798872779.514777	\N	\N	\N	1	69	\N	f	{"url":"http://127.77.0.1:18471/busy-once/","outcome":"complete","reason":null,"limit":null,"left":0,"captured":1,"still_fresh":0,"moved_to":[],"urls":{"fetched":1},"bytes":69,"refused_links":{},"metadata":{},"never_arrived":false,"usual_yield":null,"login":null,"id":13}	f
14	3	6	http://127.77.0.1:18471/limited/	2344889433715114050	http://127.77.0.1:18471/limited/	\N	\N	\N	\N	\N	23	0	1798872779.514777	\N	\N	max_items	2	189	0.06110501289367676	f	{"url":"http://127.77.0.1:18471/limited/","outcome":"limit","reason":"max_items was reached with 2 left","limit":"max_items","left":2,"captured":2,"still_fresh":0,"moved_to":[],"urls":{"fetched":2,"left":2},"bytes":189,"refused_links":{},"metadata":{},"never_arrived":false,"usual_yield":null,"login":null,"id":14}	f
15	3	7	http://127.77.0.1:18471/large/	-4543118940462077968	http://127.77.0.1:18471/large/	\N	\N	\N	\N	\N	24	0	1798872779.514777	\N	\N	\N	1	1000	\N	f	{"url":"http://127.77.0.1:18471/large/","outcome":"limit","reason":"the seed itself was cut at max_size","limit":"max_size","left":0,"captured":1,"still_fresh":0,"moved_to":[],"urls":{"fetched":1},"bytes":1000,"refused_links":{},"metadata":{},"never_arrived":false,"usual_yield":null,"login":null,"id":15}	f
\.



COPY public.sessions (launch_id, site, session, held_by) FROM stdin;
\.



COPY public.slots (job_id, at, trouble, noticed_at) FROM stdin;
\.



COPY public.stopped_crawls (appid, crawlid, uuid, purged) FROM stdin;
\.



COPY public.stopped_pages (launch_id, url_id, seed_id, family, links) FROM stdin;
\.



COPY public.tallied (capture_id) FROM stdin;
0
\.



COPY public.target_seeds (url_key, covers, max_bytes, ignore_robots) FROM stdin;
\.



COPY public.templates (launch_id, key, origin_id, example, lessons) FROM stdin;
\.



COPY public.tokens (name, wanted, lent, answered_at, next_at, slowed_at) FROM stdin;
127.77.0.1	50	0	1798872785.0539224	1798872785.0539224	0
\.



COPY public.url_tallies (seed_id, origin_id, status, launch_id, urls, state, sort, is_page, reason) FROM stdin;
1	1	0	1	0	queued		f	\N
1	1	200	1	1	fetched		f	\N
1	1	404	1	1	fetched		t	\N
1	1	200	1	1	fetched		t	\N
1	1	0	1	0	queued		t	\N
5	2	0	2	0	queued		f	\N
4	2	0	2	0	queued		f	\N
2	2	403	2	1	fetched		f	\N
7	2	0	2	0	queued		f	\N
4	2	200	2	1	fetched		f	\N
7	2	200	2	1	fetched		f	\N
3	2	0	2	0	queued		f	\N
2	2	0	2	0	queued		f	\N
5	2	-9998	2	1	forbidden		f	robots.txt forbids it
8	2	200	2	1	fetched	cut	f	cut at max_size
8	2	0	2	0	queued		f	\N
6	2	0	2	0	queued		f	\N
4	2	0	2	0	queued		t	\N
7	2	200	2	1	fetched		t	\N
4	2	403	2	2	fetched	challenge	t	a challenge page (Cloudflare)
7	2	0	2	0	queued		t	\N
7	2	0	2	2	left		t	max_items
6	2	502	2	0	deferred		f	the server answered 502
6	2	502	2	0	queued		f	the server answered 502
6	2	200	2	1	fetched		f	\N
3	2	500	2	0	deferred		f	the server answered 500
3	2	500	2	1	fetched		f	the server answered 500
3	2	500	2	0	queued		f	the server answered 500
14	3	200	3	1	fetched		f	\N
11	3	200	3	1	fetched		f	\N
13	3	200	3	1	fetched		f	\N
12	3	-9998	3	1	forbidden		f	robots.txt forbids it
15	3	200	3	1	fetched	cut	f	cut at max_size
9	3	403	3	1	fetched		f	\N
10	3	500	3	1	fetched		f	the server answered 500
16	4	200	4	1	fetched		f	\N
16	4	0	4	0	queued		f	\N
16	4	200	4	1	fetched		t	\N
16	4	0	4	2	queued		t	\N
\.



COPY public.urls (id, launch_id, seed_id, origin_id, key, url, state, tier, priority, rank, cost, links, hops, hops_off, path, via, extra, revision, tries, expiries, not_before, lease_id, capture_id, status, reason) FROM stdin;
2	1	1	1	2810401987685861899	http://127.77.0.1:18471/robots.txt	fetched	0	50	0	0	1	0	0	P	http://127.77.0.1:18471/done/	{"robots_for":1}	0	1	0	\N	1	1	200	\N
1	1	1	1	-728040297332155287	http://127.77.0.1:18471/done/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	2	2	200	\N
3	1	1	1	-276035776125227657	http://127.77.0.1:18471/done/a	fetched	1	50	1	2	1	1	0	L	http://127.77.0.1:18471/done/	\N	0	1	0	\N	3	3	200	\N
4	1	1	1	3076454980122768422	http://127.77.0.1:18471/done/missing	fetched	1	50	1	2	1	1	0	L	http://127.77.0.1:18471/done/	\N	0	1	0	\N	3	4	404	\N
12	2	2	2	2810401987685861899	http://127.77.0.1:18471/robots.txt	fetched	0	50	0	0	1	0	0	P	http://127.77.0.1:18471/forbidden/	{"robots_for":2}	0	1	0	\N	4	5	200	\N
5	2	2	2	6449997863999190373	http://127.77.0.1:18471/forbidden/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	5	6	403	\N
7	2	4	2	-1665114203604995711	http://127.77.0.1:18471/challenged/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	5	8	200	\N
8	2	5	2	-1852048404957004227	http://127.77.0.1:18471/private/	forbidden	1	50	0	1	1	0	0		\N	\N	0	0	0	\N	5	\N	-9998	robots.txt forbids it
9	2	6	2	-2933525492823778181	http://127.77.0.1:18471/busy-once/	fetched	3	50	0	1	1	0	0		\N	\N	0	2	0	\N	7	17	200	\N
6	2	3	2	-4966795896724880760	http://127.77.0.1:18471/broken/	fetched	3	50	0	1	1	0	0		\N	\N	0	4	0	\N	9	19	500	the server answered 500
10	2	7	2	2344889433715114050	http://127.77.0.1:18471/limited/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	5	11	200	\N
11	2	8	2	-4543118940462077968	http://127.77.0.1:18471/large/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	5	12	200	cut at max_size
13	2	4	2	-8000388307077258889	http://127.77.0.1:18471/challenged/a	fetched	1	50	1	2	1	1	0	L	http://127.77.0.1:18471/challenged/	\N	0	1	0	\N	6	13	403	a challenge page (Cloudflare)
14	2	4	2	-6613149080348263693	http://127.77.0.1:18471/challenged/b	fetched	1	50	1	2	1	1	0	L	http://127.77.0.1:18471/challenged/	\N	0	1	0	\N	6	14	403	a challenge page (Cloudflare)
15	2	7	2	2304576755048091690	http://127.77.0.1:18471/limited/a	fetched	1	50	1	2	1	1	0	L	http://127.77.0.1:18471/limited/	\N	0	1	0	\N	6	15	200	\N
16	2	7	2	311325323599926606	http://127.77.0.1:18471/limited/b	left	1	50	1	2	1	1	0	L	http://127.77.0.1:18471/limited/	\N	0	0	0	\N	\N	\N	\N	max_items
17	2	7	2	319468294705561753	http://127.77.0.1:18471/limited/c	left	1	50	1	2	1	1	0	L	http://127.77.0.1:18471/limited/	\N	0	0	0	\N	\N	\N	\N	max_items
18	3	9	3	6449997863999190373	http://127.77.0.1:18471/forbidden/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	11	21	403	\N
20	3	11	3	-1665114203604995711	http://127.77.0.1:18471/challenged/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	11	23	200	\N
21	3	12	3	-1852048404957004227	http://127.77.0.1:18471/private/	forbidden	1	50	0	1	1	0	0		\N	\N	0	0	0	\N	11	\N	-9998	robots.txt forbids it
22	3	13	3	-2933525492823778181	http://127.77.0.1:18471/busy-once/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	11	25	200	\N
23	3	14	3	2344889433715114050	http://127.77.0.1:18471/limited/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	11	26	200	\N
24	3	15	3	-4543118940462077968	http://127.77.0.1:18471/large/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	11	27	200	cut at max_size
19	3	10	3	-4966795896724880760	http://127.77.0.1:18471/broken/	fetched	3	50	0	1	1	0	0		\N	\N	0	4	0	\N	15	33	500	the server answered 500
32	4	16	4	2810401987685861899	http://127.77.0.1:18471/robots.txt	fetched	0	50	0	0	1	0	0	P	http://127.77.0.1:18471/members/	{"robots_for":4}	0	1	0	\N	16	34	200	\N
31	4	16	4	-8627950587177467096	http://127.77.0.1:18471/members/	fetched	1	50	0	1	1	0	0		\N	\N	0	1	0	\N	17	35	200	\N
33	4	16	4	-5395975571357114823	http://127.77.0.1:18471/members/a	fetched	1	50	1	2	1	1	0	L	http://127.77.0.1:18471/members/	\N	0	1	0	\N	18	36	200	\N
34	4	16	4	-2521504908051990267	http://127.77.0.1:18471/members/b	queued	1	50	1	3	1	2	0	LL	http://127.77.0.1:18471/members/a	\N	0	0	0	\N	19	\N	\N	\N
35	4	16	4	7829586830469556570	http://127.77.0.1:18471/members/c	queued	1	50	1	3	1	2	0	LL	http://127.77.0.1:18471/members/a	\N	0	0	0	\N	19	\N	\N	\N
\.



COPY public.videos (launch_id, key, url, page, parts, problem, note) FROM stdin;
\.



COPY public.warcs (id, launch_id, name, node, root, folder, size, state, seen_at, store, store_key, scanner, viral) FROM stdin;
1	1	done-20270102065255-00001-e20dac9d.warc.gz	sample	@PLACE@/data	jobs/done/0001-20270102T065254Z	4906	sealed	1798872775.614746	\N	\N	\N	f
4	4	unfinished-20270102065302-00001-278173f6.warc.gz	sample	@PLACE@/data	jobs/unfinished/0001-20270102T065302Z	4137	sealed	1798872785.047262	\N	\N	\N	f
2	2	troubled-20270102065256-00001-343ed256.warc.gz	sample	@PLACE@/data	jobs/troubled/0001-20270102T065256Z	15969	sealed	1798872778.620385	\N	\N	\N	f
3	3	pruned-20270102065259-00001-32ab51a6.warc.gz	sample	@PLACE@/data	jobs/pruned/0001-20270102T065259Z	15489	sealed	1798872781.743338	\N	\N	\N	f
\.



SELECT pg_catalog.setval('public.access_rules_id_seq', 1, false);



SELECT pg_catalog.setval('public.alerts_id_seq', 1, false);



SELECT pg_catalog.setval('public.api_changes_id_seq', 1, false);



SELECT pg_catalog.setval('public.blocks_id_seq', 1, false);



SELECT pg_catalog.setval('public.captures_id_seq', 36, true);



SELECT pg_catalog.setval('public.changes_id_seq', 1, false);



SELECT pg_catalog.setval('public.cpu_profiles_id_seq', 1, false);



SELECT pg_catalog.setval('public.crawl_requests_seed_id_seq', 1, false);



SELECT pg_catalog.setval('public.documents_id_seq', 1, false);



SELECT pg_catalog.setval('public.host_counts_launch_id_seq', 1, false);



SELECT pg_catalog.setval('public.judged_launches_launch_id_seq', 1, false);



SELECT pg_catalog.setval('public.launch_checks_launch_id_seq', 1, false);



SELECT pg_catalog.setval('public.launches_id_seq', 4, true);



SELECT pg_catalog.setval('public.leases_id_seq', 19, true);



SELECT pg_catalog.setval('public.node_samples_id_seq', 4, true);



SELECT pg_catalog.setval('public.origins_id_seq', 4, true);



SELECT pg_catalog.setval('public.package_files_id_seq', 1, true);



SELECT pg_catalog.setval('public.packages_id_seq', 1, true);



SELECT pg_catalog.setval('public.parses_capture_id_seq', 1, false);



SELECT pg_catalog.setval('public.profiles_id_seq', 8, true);



SELECT pg_catalog.setval('public.prunings_launch_id_seq', 1, false);



SELECT pg_catalog.setval('public.qa_pages_id_seq', 1, false);



SELECT pg_catalog.setval('public.qa_runs_id_seq', 1, false);



SELECT pg_catalog.setval('public.refusal_runs_seed_id_seq', 1, false);



SELECT pg_catalog.setval('public.renders_id_seq', 1, false);



SELECT pg_catalog.setval('public.seeds_id_seq', 16, true);



SELECT pg_catalog.setval('public.tallied_capture_id_seq', 1, false);



SELECT pg_catalog.setval('public.target_seeds_url_key_seq', 1, false);



SELECT pg_catalog.setval('public.urls_id_seq', 35, true);



SELECT pg_catalog.setval('public.warcs_id_seq', 4, true);



ALTER TABLE ONLY public.access_rules
    ADD CONSTRAINT access_rules_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);



ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.answer_tallies
    ADD CONSTRAINT answer_tallies_pkey PRIMARY KEY (launch_id, origin_id, status, mime, is_content);



ALTER TABLE ONLY public.api_changes
    ADD CONSTRAINT api_changes_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_pkey PRIMARY KEY (name);



ALTER TABLE ONLY public.blocks
    ADD CONSTRAINT blocks_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.branches
    ADD CONSTRAINT branches_pkey PRIMARY KEY (launch_id, seed_id, family);



ALTER TABLE ONLY public.captcha_solvers
    ADD CONSTRAINT captcha_solvers_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.captures
    ADD CONSTRAINT captures_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.cdx
    ADD CONSTRAINT cdx_pkey PRIMARY KEY (filename, start);



ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.cookies
    ADD CONSTRAINT cookies_pkey PRIMARY KEY (launch_id, domain, key);



ALTER TABLE ONLY public.cpu_profiles
    ADD CONSTRAINT cpu_profiles_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.crawl_requests
    ADD CONSTRAINT crawl_requests_pkey PRIMARY KEY (seed_id);



ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.domain_logins
    ADD CONSTRAINT domain_logins_pkey PRIMARY KEY (domain);



ALTER TABLE ONLY public.domain_pages
    ADD CONSTRAINT domain_pages_pkey PRIMARY KEY (launch_id, domain);



ALTER TABLE ONLY public.domain_users
    ADD CONSTRAINT domain_users_pkey PRIMARY KEY (domain, username);



ALTER TABLE ONLY public.domains
    ADD CONSTRAINT domains_pkey PRIMARY KEY (launch_id, domain);



ALTER TABLE ONLY public.families
    ADD CONSTRAINT families_pkey PRIMARY KEY (launch_id, family, seed_id);



ALTER TABLE ONLY public.fetch_totals
    ADD CONSTRAINT fetch_totals_pkey PRIMARY KEY (outcome);



ALTER TABLE ONLY public.host_counts
    ADD CONSTRAINT host_counts_pkey PRIMARY KEY (launch_id);



ALTER TABLE ONLY public.host_groups
    ADD CONSTRAINT host_groups_pkey PRIMARY KEY (host);



ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (launch_id, host);



ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_pkey PRIMARY KEY (launch_id, name);



ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.judged_launches
    ADD CONSTRAINT judged_launches_pkey PRIMARY KEY (launch_id);



ALTER TABLE ONLY public.launch_checks
    ADD CONSTRAINT launch_checks_pkey PRIMARY KEY (launch_id);



ALTER TABLE ONLY public.launch_rates
    ADD CONSTRAINT launch_rates_pkey PRIMARY KEY (launch_id, step);



ALTER TABLE ONLY public.launcher_errors
    ADD CONSTRAINT launcher_errors_pkey PRIMARY KEY (place, source);



ALTER TABLE ONLY public.launches
    ADD CONSTRAINT launches_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.node_samples
    ADD CONSTRAINT node_samples_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (name);



ALTER TABLE ONLY public.origins
    ADD CONSTRAINT origins_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.package_files
    ADD CONSTRAINT package_files_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.packages
    ADD CONSTRAINT packages_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.parses
    ADD CONSTRAINT parses_pkey PRIMARY KEY (capture_id);



ALTER TABLE ONLY public.profiles
    ADD CONSTRAINT profiles_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.pruned_urls
    ADD CONSTRAINT pruned_urls_pkey PRIMARY KEY (launch_id, key);



ALTER TABLE ONLY public.prunings
    ADD CONSTRAINT prunings_pkey PRIMARY KEY (launch_id);



ALTER TABLE ONLY public.qa_pages
    ADD CONSTRAINT qa_pages_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.qa_runs
    ADD CONSTRAINT qa_runs_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.rate_limits
    ADD CONSTRAINT rate_limits_pkey PRIMARY KEY (token);



ALTER TABLE ONLY public.read_keys
    ADD CONSTRAINT read_keys_pkey PRIMARY KEY (name);



ALTER TABLE ONLY public.refusal_runs
    ADD CONSTRAINT refusal_runs_pkey PRIMARY KEY (seed_id);



ALTER TABLE ONLY public.refusals
    ADD CONSTRAINT refusals_pkey PRIMARY KEY (seed_id, rule);



ALTER TABLE ONLY public.renderers
    ADD CONSTRAINT renderers_pkey PRIMARY KEY (worker);



ALTER TABLE ONLY public.renders
    ADD CONSTRAINT renders_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.saved
    ADD CONSTRAINT saved_pkey PRIMARY KEY (kind, key);



ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (job_id);



ALTER TABLE ONLY public.seed_checks
    ADD CONSTRAINT seed_checks_pkey PRIMARY KEY (launch_id, seed_id);



ALTER TABLE ONLY public.seeds
    ADD CONSTRAINT seeds_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (launch_id, site);



ALTER TABLE ONLY public.slots
    ADD CONSTRAINT slots_pkey PRIMARY KEY (job_id, at);



ALTER TABLE ONLY public.stopped_crawls
    ADD CONSTRAINT stopped_crawls_pkey PRIMARY KEY (appid, crawlid);



ALTER TABLE ONLY public.stopped_pages
    ADD CONSTRAINT stopped_pages_pkey PRIMARY KEY (launch_id, url_id);



ALTER TABLE ONLY public.tallied
    ADD CONSTRAINT tallied_pkey PRIMARY KEY (capture_id);



ALTER TABLE ONLY public.target_seeds
    ADD CONSTRAINT target_seeds_pkey PRIMARY KEY (url_key);



ALTER TABLE ONLY public.templates
    ADD CONSTRAINT templates_pkey PRIMARY KEY (launch_id, key);



ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);



ALTER TABLE ONLY public.url_tallies
    ADD CONSTRAINT url_tallies_pkey PRIMARY KEY (seed_id, origin_id, state, status, is_page, sort, launch_id);



ALTER TABLE ONLY public.urls
    ADD CONSTRAINT urls_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.videos
    ADD CONSTRAINT videos_pkey PRIMARY KEY (launch_id, key);



ALTER TABLE ONLY public.warcs
    ADD CONSTRAINT warcs_pkey PRIMARY KEY (id);



CREATE UNIQUE INDEX alerts_by_key ON public.alerts USING btree (key);



CREATE INDEX alerts_due ON public.alerts USING btree (due_at) WHERE (due_at IS NOT NULL);



CREATE INDEX api_changes_by_holder ON public.api_changes USING btree (holder, id);



CREATE INDEX api_changes_by_job ON public.api_changes USING btree (job_id, id);



CREATE UNIQUE INDEX api_tokens_by_digest ON public.api_tokens USING btree (digest);



CREATE INDEX captures_by_fresh ON public.captures USING btree (fresh_id) WHERE (fresh_id IS NOT NULL);



CREATE INDEX captures_by_launch ON public.captures USING btree (launch_id, id);



CREATE INDEX captures_by_original ON public.captures USING btree (original_id) WHERE (original_id IS NOT NULL);



CREATE UNIQUE INDEX captures_by_place ON public.captures USING btree (warc_id, start) WHERE (warc_id IS NOT NULL);



CREATE INDEX captures_by_url ON public.captures USING btree (url_key, id) WHERE (warc_id IS NOT NULL);



CREATE INDEX captures_infected ON public.captures USING btree (launch_id, id) WHERE (virus IS NOT NULL);



CREATE INDEX captures_to_extract ON public.captures USING btree (launch_id) WHERE to_extract;



CREATE INDEX captures_to_index ON public.captures USING btree (launch_id) WHERE to_index;



CREATE INDEX cdx_by_key ON public.cdx USING btree (key, "timestamp");



CREATE INDEX changes_by_launch ON public.changes USING btree (launch_id, id);



CREATE UNIQUE INDEX crawl_requests_by_key ON public.crawl_requests USING btree (launch_id, key);



CREATE INDEX crawl_requests_by_sender ON public.crawl_requests USING btree (appid, crawlid);



CREATE INDEX crawl_requests_expiring ON public.crawl_requests USING btree (expires) WHERE (expires IS NOT NULL);



CREATE INDEX crawl_requests_to_announce ON public.crawl_requests USING btree (seed_id) WHERE to_announce;



CREATE INDEX documents_by_job ON public.documents USING btree (job_id, found_at);



CREATE UNIQUE INDEX documents_by_key ON public.documents USING btree (key);



CREATE INDEX documents_due ON public.documents USING btree (due_at) WHERE (due_at IS NOT NULL);



CREATE INDEX launch_checks_due ON public.launch_checks USING btree (due_at) WHERE (due_at IS NOT NULL);



CREATE UNIQUE INDEX launches_by_number ON public.launches USING btree (job_id, number);



CREATE INDEX launches_open ON public.launches USING btree (id) WHERE (ended_at IS NULL);



CREATE UNIQUE INDEX launches_unfinished ON public.launches USING btree (job_id) WHERE (state = ANY (ARRAY['running'::text, 'paused'::text, 'interrupted'::text]));



CREATE INDEX launches_unlogged ON public.launches USING btree (id) WHERE (NOT logged);



CREATE INDEX leases_by_address ON public.leases USING btree (address);



CREATE INDEX leases_by_launch ON public.leases USING btree (launch_id);



CREATE INDEX node_samples_by_age ON public.node_samples USING btree (at);



CREATE INDEX node_samples_by_node ON public.node_samples USING btree (node, at);



CREATE INDEX origins_busy ON public.origins USING btree (launch_id) WHERE (state <> 'idle'::text);



CREATE UNIQUE INDEX origins_by_name ON public.origins USING btree (launch_id, origin);



CREATE INDEX origins_crowded ON public.origins USING btree (address, priority DESC, served_at) WHERE (state = 'crowded'::text);



CREATE INDEX origins_in_turn ON public.origins USING btree (launch_id, priority, served_at) WHERE (state = 'ready'::text);



CREATE INDEX origins_ready ON public.origins USING btree (token, priority DESC, served_at) WHERE (state = 'ready'::text);



CREATE INDEX origins_snoozed ON public.origins USING btree (snoozed_until) WHERE (state = 'snoozed'::text);



CREATE INDEX origins_to_render ON public.origins USING btree (id) WHERE to_render;



CREATE INDEX origins_unclaimed ON public.origins USING btree (launch_id, served_at, id) WHERE (state = 'unclaimed'::text);



CREATE UNIQUE INDEX package_files_by_ark ON public.package_files USING btree (ark) WHERE (ark IS NOT NULL);



CREATE UNIQUE INDEX package_files_by_name ON public.package_files USING btree (name) WHERE (kind = ANY (ARRAY['warc'::text, 'viral'::text]));



CREATE UNIQUE INDEX package_files_by_package ON public.package_files USING btree (package_id, name);



CREATE UNIQUE INDEX package_files_by_warc ON public.package_files USING btree (warc_id) WHERE (warc_id IS NOT NULL);



CREATE INDEX package_files_local ON public.package_files USING btree (package_id) WHERE ((kind = ANY (ARRAY['warc'::text, 'viral'::text])) AND (NOT cleared));



CREATE INDEX packages_by_job ON public.packages USING btree (job_id, id);



CREATE INDEX packages_by_launch ON public.packages USING btree (launch_id);



CREATE UNIQUE INDEX packages_by_name ON public.packages USING btree (name);



CREATE INDEX packages_going ON public.packages USING btree (id) WHERE (stage <> 'done'::text);



CREATE INDEX parses_by_launch ON public.parses USING btree (launch_id);



CREATE INDEX parses_pending ON public.parses USING btree (launch_id) WHERE (state = 'pending'::text);



CREATE INDEX profiles_by_launch ON public.profiles USING btree (launch_id);



CREATE INDEX qa_pages_by_launch ON public.qa_pages USING btree (launch_id);



CREATE UNIQUE INDEX qa_pages_by_run ON public.qa_pages USING btree (run_id, url_key);



CREATE INDEX qa_runs_by_launch ON public.qa_runs USING btree (launch_id);



CREATE UNIQUE INDEX read_keys_by_digest ON public.read_keys USING btree (digest);



CREATE UNIQUE INDEX renders_by_capture ON public.renders USING btree (capture_id);



CREATE INDEX renders_by_launch ON public.renders USING btree (launch_id, id);



CREATE INDEX renders_done ON public.renders USING btree (launch_id, seed_id) WHERE (state = 'rendered'::text);



CREATE INDEX renders_held ON public.renders USING btree (launch_id, template, lot) WHERE (state = 'held'::text);



CREATE INDEX renders_leased ON public.renders USING btree (lease_id) WHERE (state = 'leased'::text);



CREATE INDEX renders_open ON public.renders USING btree (launch_id, template) WHERE (state = ANY (ARRAY['queued'::text, 'leased'::text]));



CREATE INDEX renders_queued ON public.renders USING btree (origin_id, priority DESC, id) WHERE (state = 'queued'::text);



CREATE INDEX seeds_by_deadline ON public.seeds USING btree (deadline) WHERE ((deadline IS NOT NULL) AND (stopped_by IS NULL));



CREATE INDEX seeds_by_launch ON public.seeds USING btree (launch_id, id);



CREATE INDEX seeds_by_url ON public.seeds USING btree (launch_id, url_key);



CREATE INDEX seeds_claimed ON public.seeds USING btree (launch_id) WHERE (claimed_until IS NOT NULL);



CREATE INDEX slots_in_trouble ON public.slots USING btree (noticed_at) WHERE (trouble IS NOT NULL);



CREATE INDEX templates_by_origin ON public.templates USING btree (origin_id);



CREATE INDEX tokens_wanted ON public.tokens USING btree (wanted DESC, next_at) WHERE (wanted IS NOT NULL);



CREATE INDEX url_tallies_by_origin ON public.url_tallies USING btree (launch_id, origin_id);



CREATE INDEX urls_by_seed ON public.urls USING btree (seed_id);



CREATE INDEX urls_deferred ON public.urls USING btree (launch_id, not_before) WHERE (state = 'deferred'::text);



CREATE INDEX urls_leased ON public.urls USING btree (lease_id) WHERE (state = 'leased'::text);



CREATE INDEX urls_queued ON public.urls USING btree (origin_id, tier, priority DESC, rank, cost, links DESC, id) WHERE (state = 'queued'::text);



CREATE INDEX urls_reserved ON public.urls USING btree (launch_id, seed_id) WHERE (state = 'leased'::text);



CREATE UNIQUE INDEX urls_seen ON public.urls USING btree (launch_id, key);



CREATE INDEX urls_shared ON public.urls USING btree (launch_id, state) WHERE (extra IS NOT NULL);



CREATE INDEX warcs_by_launch ON public.warcs USING btree (launch_id);



CREATE UNIQUE INDEX warcs_by_name ON public.warcs USING btree (name);



CREATE INDEX warcs_by_store ON public.warcs USING btree (store) WHERE (store IS NOT NULL);



CREATE INDEX warcs_open ON public.warcs USING btree (launch_id) WHERE (state = 'open'::text);



CREATE INDEX warcs_unsealed ON public.warcs USING btree (id) WHERE (state <> 'sealed'::text);



CREATE TRIGGER tally_captures_insert AFTER INSERT ON public.captures REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.tally_captures_insert();



CREATE TRIGGER tally_urls_delete AFTER DELETE ON public.urls REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION public.tally_urls_delete();



CREATE TRIGGER tally_urls_insert AFTER INSERT ON public.urls REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.tally_urls_insert();



CREATE TRIGGER tally_urls_update AFTER UPDATE ON public.urls REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.tally_urls_update();





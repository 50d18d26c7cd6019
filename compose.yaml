# A cluster on one machine. It needs four secrets in .env: see doc/operations.md.
name: hirsel

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 3m # supervisord stops its programs one after another
  env_file: [{path: .env, required: false}] # any other HIRSEL_ settings
  environment:
    HIRSEL_AMQP_URL: amqp://hirsel:${BROKER_PASSWORD:?set it in .env}@broker:5672/%2f
    HIRSEL_DATABASE_URL: postgresql://hirsel:${DATABASE_PASSWORD:?set it in .env}@database/hirsel
    HIRSEL_SECRET_KEY: ${HIRSEL_SECRET_KEY:?set it in .env}
    HIRSEL_TOKEN: ${HIRSEL_TOKEN:?set it in .env}
    # The containers share a data folder, and so are one node.
    HIRSEL_NODE: ${HIRSEL_NODE:-main}
    HIRSEL_RECORDS_URL: ${HIRSEL_RECORDS_URL:-http://server:8480}
    HIRSEL_REPLAY_URL: ${HIRSEL_REPLAY_URL:-http://127.0.0.1:8481/archive/}
  volumes: [data:/data]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: {driver: local}
  depends_on:
    broker: {condition: service_healthy}
    database: {condition: service_healthy}

# Chromium's sandbox is made of user namespaces, which Docker's default seccomp profile forbids.
x-with-chromium: &with-chromium
  security_opt: [no-new-privileges:true, seccomp:unconfined]
  shm_size: 1gb

services:
  crawling:
    <<: *node
    command: hirsel node --no-log-files crawling
    ulimits: {nofile: 65536}

  browser:
    <<: [*with-chromium, *node]
    command: hirsel node --no-log-files browser

  preservation:
    <<: *node
    command: hirsel node --no-log-files preservation

  server:
    <<: [*with-chromium, *node] # for quality checks
    # What comes through a published port has an address in Docker's own network.
    command: >-
      hirsel node --no-log-files server --host 0.0.0.0 --room-host 0.0.0.0
      --replay-allow 172.16.0.0/12 --replay-allow 192.168.0.0/16 --replay-allow 10.0.0.0/8
    ports: ["127.0.0.1:8480:8480", "127.0.0.1:8481:8481", "127.0.0.1:8980:8980"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8480/healthz')"]
      interval: 30s
      timeout: 20s
      start_period: 60s

  broker:
    image: rabbitmq:4.2.5 # both images are the versions that the tests run on
    hostname: broker # its data is kept under this name
    restart: unless-stopped
    environment:
      RABBITMQ_DEFAULT_USER: hirsel
      RABBITMQ_DEFAULT_PASS: ${BROKER_PASSWORD:?set it in .env}
    volumes: [broker:/var/lib/rabbitmq]
    healthcheck:
      # As root, this could write the Erlang cookie before the server does, which then cannot read it.
      test: [CMD, gosu, rabbitmq, rabbitmq-diagnostics, --quiet, check_port_connectivity]
      interval: 30s
      timeout: 20s
      start_period: 60s

  database:
    image: postgres:15.20
    command: postgres -c max_connections=300 -c shared_buffers=${DATABASE_BUFFERS:-1GB}
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: hirsel
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hirsel]
      interval: 10s
      start_period: 60s

volumes:
  data:
  broker:
  database:

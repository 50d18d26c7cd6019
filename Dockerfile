# One image for every node of a cluster. See doc/operations.md.
FROM debian:bookworm-slim

# Unpinned, so that each build has Chromium's security fixes.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates chromium curl fonts-liberation fonts-noto-cjk fonts-noto-color-emoji fonts-noto-core \
        python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home hirsel \
    && install --directory --owner hirsel --group hirsel /data

# The code belongs to root, so that the agents cannot change it.
WORKDIR /opt/hirsel
COPY pyproject.toml README.md requirements.txt requirements-dev.txt requirements-pywb.txt ./
COPY scripts/setup.sh scripts/install-pywb.sh scripts/
COPY agents agents
COPY hirsel hirsel
COPY shared shared
RUN export UV_NO_CACHE=1 PIP_NO_CACHE_DIR=1 \
    && sh scripts/setup.sh python3 requirements.txt \
    && sh scripts/install-pywb.sh

ENV PATH=/opt/hirsel/.venv/bin:$PATH HIRSEL_DIR=/data
USER 10001
WORKDIR /home/hirsel
VOLUME /data
EXPOSE 8480 8481 8980
HEALTHCHECK --interval=30s --timeout=20s --start-period=60s CMD ["supervisorctl", "-c", "hirsel-node.conf", "status"]
CMD ["hirsel", "node", "--no-log-files", "--host", "0.0.0.0", "crawling", "browser", "preservation", "server"]

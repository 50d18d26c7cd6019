#!/bin/sh
# Install what the named benchmark needs. It leaves alone what is already there. Run it after setup.sh.
set -eu
manuals='nginx-light python3.11-doc postgresql-doc-15 git-doc sqlite3-doc debian-handbook'

for word; do
    case $word in -h | --help) exit 0 ;; esac
done

for word; do
    case $word in
    --cluster | chaos) sh scripts/install-servers.sh ;;
    nodes) sh scripts/install-servers.sh --only rabbitmq-server postgresql iproute2 procps libfaketime ;;
    locks) sh scripts/install-servers.sh --only rabbitmq-server postgresql $manuals ;;
    docs | tls) sh scripts/install-servers.sh --only wget $manuals ;;
    search) sh scripts/install-servers.sh --only $manuals ;;
    imports)
        sh scripts/install-servers.sh --only wget $manuals
        sh scripts/install-pywb.sh
        ;;
    idle) sh scripts/install-pywb.sh ;;
    peers)
        sh scripts/install-servers.sh --only chromium iproute2 $manuals
        sh scripts/install-peers.sh heritrix scrapy brozzler warcprox
        ;;
    readers)
        sh scripts/install-servers.sh --only chromium
        sh scripts/install-pywb.sh
        sh scripts/install-web-apps.sh readers
        ;;
    replay)
        sh scripts/install-servers.sh --only $manuals
        sh scripts/install-pywb.sh
        ;;
    render)
        sh scripts/install-servers.sh --only chromium $manuals
        sh scripts/install-web-apps.sh
        ;;
    subscribers | traps) sh scripts/install-servers.sh --only $manuals ;;
    esac
done

#!/bin/sh
# Install the servers that the tests start privately. Where that cannot be done, say so and go on.
# With --only, install the Debian packages that follow it instead.
set -u
again="$0${1:+ $*}"

missing=
if [ "${1:-}" = --only ]; then
    shift
    for package; do
        dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
else
    command -v rabbitmq-server >/dev/null || [ -x /usr/lib/rabbitmq/bin/rabbitmq-server ] ||
        missing="$missing rabbitmq-server"
    command -v postgres >/dev/null || ls /usr/lib/postgresql/*/bin/postgres >/dev/null 2>&1 ||
        missing="$missing postgresql"
    command -v chromium >/dev/null || command -v chromium-browser >/dev/null || missing="$missing chromium"
    command -v cron >/dev/null || [ -x /usr/sbin/cron ] || missing="$missing cron"
    command -v ffmpeg >/dev/null || missing="$missing ffmpeg"
    command -v wget >/dev/null || missing="$missing wget"
    command -v clamd >/dev/null || [ -x /usr/sbin/clamd ] || missing="$missing clamav-daemon"
    command -v pgbouncer >/dev/null || [ -x /usr/sbin/pgbouncer ] || missing="$missing pgbouncer"
    command -v ip >/dev/null || missing="$missing iproute2"
    command -v ps >/dev/null || missing="$missing procps"
fi
[ -n "$missing" ] || exit 0

give_up() {
    echo "Could not install$missing: $1. Tests that need them will be skipped (under CI=true, they fail)." >&2
    exit 0
}

command -v apt-get >/dev/null || give_up "this machine has no apt-get"
[ "$(id -u)" = 0 ] || give_up "that needs root. Run: sudo sh $again"

# Debian starts a service as soon as it is installed, unless this file forbids it.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
    trap 'rm -f $policy' EXIT
    trap 'exit 1' INT TERM
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod +x $policy
fi

echo "Installing$missing." >&2
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -qq --yes --no-install-recommends $missing >/dev/null || give_up "apt-get failed"

# Nor should what we installed start with the next boot.
for service in $missing; do
    case $service in
    rabbitmq-server) systemctl disable --now rabbitmq-server epmd.socket epmd 2>/dev/null ;;
    clamav-daemon) systemctl disable --now clamav-daemon.socket clamav-daemon clamav-freshclam 2>/dev/null ;;
    nginx-light) systemctl disable --now nginx 2>/dev/null ;;
    pgbouncer) systemctl disable --now pgbouncer 2>/dev/null ;;
    postgresql) systemctl disable --now postgresql 2>/dev/null ;;
    esac
done
exit 0

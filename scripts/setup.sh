#!/bin/sh
# Bring .venv up to date with a list of pinned versions. It does nothing if that is already so.
# Usage: setup.sh PYTHON REQUIREMENTS, where an empty PYTHON means the first suitable one.
set -eu
python=$1
requirements=$2

fail() {
    echo "$1" >&2
    exit 1
}

suitable() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_python() {
    for candidate in python3.11 python3 python3.12 python3.13 python3.14 python; do
        if suitable "$candidate"; then
            echo "$candidate"
            return
        fi
    done
    echo python3
}

create_environment() {
    [ -n "$python" ] || python=$(find_python)
    suitable "$python" || fail "Hirsel needs Python 3.11 or later, and $python is \
$("$python" --version 2>/dev/null || echo missing). Install it, or name it: make PYTHON=/path/to/python3.11 ..."
    "$python" -c 'import ensurepip, venv' 2>/dev/null ||
        fail "$python has no venv module. On Debian or Ubuntu: sudo apt-get install python3-venv"
    "$python" -m venv --clear .venv
}

pip_install() {
    .venv/bin/python -m pip install --no-deps --no-compile --disable-pip-version-check "$@"
}

# uv is much quicker than pip, but does not read pip's settings. If it fails, pip does the job.
uv_install() {
    [ -x .venv/bin/uv ] || pip_install "$(grep '^uv==' requirements-dev.txt)" || return
    index=${PIP_INDEX_URL:-$(.venv/bin/pip config get global.index-url)} || index=
    .venv/bin/uv pip install --python .venv --no-deps ${index:+--default-index "$index"} "$@"
}

install() {
    { uv_install "$@" || pip_install "$@"; } >>"$log" 2>&1 || {
        tail -n 8 "$log" >&2
        fail "Could not install Hirsel's libraries. Check the network and try again. The whole log is in $log."
    }
}

# The folder is part of the stamp, because an environment stops working when it is moved.
wanted=$({ pwd -P; cat pyproject.toml "$requirements"; } | cksum)
stamp=.venv/$requirements.installed
log=.venv/install.log
if [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && [ -x .venv/bin/python ]; then
    exit 0
fi

.venv/bin/pip --version >/dev/null 2>&1 || create_environment
echo "Installing Hirsel into .venv. This happens once." >&2
: >"$log"
install --requirement "$requirements" --editable .
# Where Python is told not to cache bytecode, every command would otherwise spend seconds compiling.
.venv/bin/python -W ignore -m compileall -qq -j 0 .venv/lib hirsel agents shared || true
echo "$wanted" >"$stamp"

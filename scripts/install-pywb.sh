#!/bin/sh
# Install pywb into an environment of its own, as its libraries conflict with Hirsel's.
# It does nothing if that is already done. Run it after setup.sh.
set -eu
home=.tools/pywb
requirements=requirements-pywb.txt
stamp=$home/installed
log=.tools/pywb-install.log

# The folder is part of the stamp, because an environment stops working when it is moved.
wanted=$({ pwd -P; cat $requirements; } | cksum)
if [ "$(cat $stamp 2>/dev/null)" = "$wanted" ] && [ -x $home/bin/python ]; then
    exit 0
fi

with_uv() {
    index=${PIP_INDEX_URL:-$(.venv/bin/pip config get global.index-url)} || index=
    .venv/bin/uv pip install --python $home --no-deps --compile-bytecode \
        ${index:+--default-index "$index"} --requirement $requirements
}

with_pip() {
    .venv/bin/python -m pip --python $home install --no-deps --requirement $requirements
}

echo "Installing pywb into $home. This happens once." >&2
mkdir -p .tools
.venv/bin/python -m venv --clear --without-pip $home
{ with_uv || with_pip; } >$log 2>&1 || {
    tail -n 8 $log >&2
    rm -rf $home
    echo "Could not install pywb. Check the network and try again. The whole log is in $log." >&2
    exit 1
}
echo "$wanted" >$stamp

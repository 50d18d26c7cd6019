#!/bin/sh
# Fetch jwarc, Heritrix, warcprox, HDFS, Kerberos, SeaweedFS and RabbitMQ 4 into .tools/, at pinned versions, for
# `make test-peers`, or only the programs that are named, for `make bench` and `make test`.
# It leaves alone what is already there. Run it after setup.sh.
set -eu
names=${*:-jwarc warcprox heritrix hdfs krb5 seaweedfs rabbitmq4}
jwarc=0.37.0
seaweedfs=4.18
krb5=1.22.2
rabbitmq=4.2.5
log=.tools/peers-install.log

# once NAME PIN: run install_NAME, unless it has been run for this pin in this folder.
once() {
    case " $names " in *" $1 "*) ;; *) return 0 ;; esac
    stamp=.tools/$1.installed
    wanted=$({ pwd -P; echo "$2"; } | cksum)
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
    echo "Installing $1 into .tools. This happens once." >&2
    if "install_$1" >$log 2>&1; then
        echo "$wanted" >"$stamp"
    else
        tail -n 12 $log >&2
        echo "Could not install $1. Tests that need it will be skipped (under CI=true, they fail)." >&2
    fi
}

need_maven() {
    command -v mvn >/dev/null && return
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo "Install Java 17 and Maven first."; return 1; }
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends maven
}

install_jwarc() {
    need_maven &&
        mvn --batch-mode dependency:copy -Dartifact=org.netpreserve:jwarc:$jwarc -DoutputDirectory=.tools &&
        mv .tools/jwarc-$jwarc.jar .tools/jwarc.jar
}

install_heritrix() {
    rm -rf .tools/heritrix
    need_maven &&
        mvn --batch-mode --file tests/peers/heritrix-pom.xml dependency:copy-dependencies \
            -DoutputDirectory="$PWD/.tools/heritrix"
}

install_hdfs() {
    rm -rf .tools/hdfs
    need_maven &&
        mvn --batch-mode --file tests/peers/hdfs-pom.xml dependency:copy-dependencies \
            -DoutputDirectory="$PWD/.tools/hdfs"
}

# from_conda_forge NAME PACKAGE
from_conda_forge() {
    command -v micromamba >/dev/null || { echo "Install micromamba first."; return 1; }
    rm -rf ".tools/$1"
    micromamba create --yes --prefix "$PWD/.tools/$1" --channel conda-forge "$2"
}

install_krb5() {
    from_conda_forge krb5 "krb5=$krb5"
}

install_seaweedfs() {
    from_conda_forge seaweedfs "seaweedfs=$seaweedfs"
}

install_rabbitmq4() {
    from_conda_forge rabbitmq4 "rabbitmq-server=$rabbitmq"
}

# from_pypi NAME REQUIREMENTS [PIP_OPTION]
from_pypi() {
    .venv/bin/python -m venv --clear --without-pip ".tools/$1" &&
        .venv/bin/python -m pip --python ".tools/$1" install --no-deps --requirement "$2" ${3:-}
}

install_warcprox() {
    from_pypi warcprox tests/peers/requirements-warcprox.txt --no-compile
}

install_canaille() {
    from_pypi canaille tests/peers/requirements-canaille.txt
}

install_scrapy() {
    from_pypi scrapy bench/peers/requirements-scrapy.txt
}

install_brozzler() {
    from_pypi brozzler bench/peers/requirements-brozzler.txt
}

mkdir -p .tools
once jwarc $jwarc
once warcprox "$(cat tests/peers/requirements-warcprox.txt)"
once canaille "$(cat tests/peers/requirements-canaille.txt)"
once scrapy "$(cat bench/peers/requirements-scrapy.txt)"
once brozzler "$(cat bench/peers/requirements-brozzler.txt)"
once heritrix "$(cat tests/peers/heritrix-pom.xml)"
once hdfs "$(cat tests/peers/hdfs-pom.xml)"
once krb5 $krb5
once seaweedfs $seaweedfs
once rabbitmq4 $rabbitmq

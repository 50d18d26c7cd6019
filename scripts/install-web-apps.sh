#!/bin/sh
# Fetch the real web applications that tests crawl and replay, from npm into .tools/NAME.
# Only each package's own files are taken, and none of its scripts is run. It leaves alone what is already there.
set -u
log=$PWD/.tools/web-apps-install.log

need_npm() {
    command -v npm >/dev/null && return
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo "Install npm first."; return 1; }
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends npm
}

unpack() (
    need_npm && rm -rf ".tools/$1" && mkdir ".tools/$1" && cd ".tools/$1" &&
        packed=$(npm pack --silent "$1@$2") &&
        echo "$3  $packed" | sha256sum --check &&
        tar --extract --gzip --file "$packed" --strip-components 1 "package/$4" &&
        rm "$packed" && echo "$3" >installed
)

# once NAME VERSION SHA256 PATH: take PATH from the package, or all of it if PATH is empty.
once() {
    [ "$(cat ".tools/$1/installed" 2>/dev/null)" != "$3" ] || return 0
    echo "Installing $1 into .tools. This happens once." >&2
    unpack "$@" >"$log" 2>&1 && return
    tail -n 8 "$log" >&2
    echo "Could not install $1. Tests that need it will be skipped (under CI=true, they fail)." >&2
}

mkdir -p .tools
once swagger-ui-dist 5.36.0 685a2b38b5d6eab2dbc096a8596db11cc7409cdb671d2e3bec8f9b017d0d566b ''
once hls.js 1.7.5 abcddc768851c45d70afb3edade9b3e5a2307e2d8380232446b0d51073e1a14e dist/hls.min.js
once dashjs 5.3.0 3dbcd4dd957cf0bb885d4059e66b87f56a17c90f00c697d21fbdad1273d8005c dist/modern/umd/dash.all.min.js
once openseadragon 5.0.1 4762c9432cee1d941644d0df9ce61ebb61d3dcd6f7312e843f24d26912354502 build/openseadragon/openseadragon.min.js
once leaflet 1.9.4 84c65a256e50657896f54c33bd857b6849ebe94c817803be818bf32a3dde0b77 dist
once leaflet-iiif 3.0.0 9ec371bee2f6f6ea07699117091bb58200c5a1ae6ce575a2c258906df29a409c leaflet-iiif.js

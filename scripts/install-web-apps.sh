#!/bin/sh
# Fetch the real web applications that tests crawl and replay, from npm into .tools/NAME.
# `install-web-apps.sh readers` fetches those of the readers' benchmark instead.
# Only each package's own files are taken, and none of its scripts is run. It leaves alone what is already there.
set -u
log=$PWD/.tools/web-apps-install.log

need_npm() {
    command -v npm >/dev/null && return
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo "Install npm first."; return 1; }
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends npm
}

unpack() (
    need_npm && rm -rf ".tools/$1" && mkdir -p ".tools/$1" && cd ".tools/$1" &&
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
# Both the tests and the readers' benchmark use these two.
once leaflet 1.9.4 84c65a256e50657896f54c33bd857b6849ebe94c817803be818bf32a3dde0b77 dist
once openseadragon 5.0.1 4762c9432cee1d941644d0df9ce61ebb61d3dcd6f7312e843f24d26912354502 build
if [ "${1-}" = readers ]; then
    once @shoelace-style/shoelace 2.20.1 8d213fdff247fe42c90a9d613b1f75fc81f91018a5cee532e92e19e3da5478d5 cdn
    once bootstrap 5.3.9 06bdf78289c3c12ea99d40df84eedf6278c724c73eebf38f11f3a65b44ec8c94 dist
    once datatables.net 2.3.8 926a248a4bc96734c2b85895cd7b0138c6e9ee60cdc57b30a23bd5e2329a7312 js
    once htmx.org 2.0.11 165a2655073e9e6e55e307a7c74e8ebcdb76afb7701f9c16cfd106a13add408e dist
    once jquery 3.7.1 68a9f787516da47c680e09c187bcbac4536b6f85d90eb882844e12919e583f53 dist
    once photoswipe 5.4.4 4615d56b1f4f8e40f70c9f433a97803e5131d7166285b467ff63d26e42ef397b dist
    once swiper 11.2.10 ccad54feffebeb153a8df6a884ccca78230c2c1c3a750bee38a399b94a58db51 ''
    once vue 3.5.48 2c712a9044916d182c210200db6d548ba487c602f6ebb186ef8bc2111aaf85a0 dist
    once vue-router 4.6.5 dc64d29cfc83d5cfa15e9fc79b315b213d817e78c66d1b24af5a96530bcaba1b dist
    exit
fi
once swagger-ui-dist 5.36.0 685a2b38b5d6eab2dbc096a8596db11cc7409cdb671d2e3bec8f9b017d0d566b ''
once axe-core 4.14.1 e6b0ce02b84d892e2e33e403485e7f3d6c29e2be6df65daf44d89ba564139745 axe.min.js
once hls.js 1.7.5 abcddc768851c45d70afb3edade9b3e5a2307e2d8380232446b0d51073e1a14e dist/hls.min.js
once dashjs 5.3.0 3dbcd4dd957cf0bb885d4059e66b87f56a17c90f00c697d21fbdad1273d8005c dist/modern/umd/dash.all.min.js
once leaflet-iiif 3.0.0 9ec371bee2f6f6ea07699117091bb58200c5a1ae6ce575a2c258906df29a409c leaflet-iiif.js

#!/bin/sh
# Installs the programs that the tests start, where that needs no password, and otherwise says how.
set -eu

missing() { ! command -v "$1" > /dev/null; }

packages=
for program in redis-server chromium wrk openssl curl; do
    if missing "$program"; then packages="$packages $program"; fi
done
if missing tinyproxy; then packages="$packages tinyproxy-bin"; fi
if missing node; then packages="$packages nodejs"; fi

# Without a Docker engine, these two build the image.
if ! docker info > /dev/null 2>&1; then
    for program in buildah mmdebstrap; do
        if missing "$program"; then packages="$packages $program"; fi
    done
fi

if [ -n "$packages" ]; then
    if [ "$(id -u)" = 0 ]; then as_root=; else as_root="sudo -n"; fi
    # shellcheck disable=SC2086
    if missing apt-get || ! { $as_root apt-get update -qq && $as_root apt-get install -qqy $packages; }; then
        echo "The tests need these programs on PATH:$packages" >&2
        echo "On Debian: sudo apt-get install$packages" >&2
        if missing redis-server; then exit 1; fi
    fi
fi

# Only its `config` command is used, so no Docker engine is needed.
if missing docker-compose && ! docker compose version > /dev/null 2>&1 && [ ! -d .venv/programs ]; then
    if missing micromamba; then
        echo "Install Docker Compose to run the tests of docker-compose.yml." >&2
    else
        micromamba create --quiet --yes --prefix "$PWD/.venv/programs" -c conda-forge docker-compose
    fi
fi

#!/bin/sh
# Installs into the given folder, from conda-forge, those programs of `make test-stack` that are not on PATH.
set -eu

folder=$1
missing=
need() { PATH="$PATH:$folder/bin" command -v "$1" >/dev/null || missing="$missing $2"; }
need initdb postgresql
need weed seaweedfs
need valkey-server valkey-server
need docker-compose docker-compose
[ -n "$missing" ] || exit 0

if ! command -v micromamba >/dev/null; then
    echo "make test-stack needs:$missing. Put them on PATH, or install micromamba, which fetches them." >&2
    exit 1
fi
echo "Installing$missing into $folder." >&2
if [ -d "$folder/conda-meta" ]; then action=install; else action=create; fi
# shellcheck disable=SC2086
micromamba "$action" --yes --quiet --prefix "$(pwd)/$folder" --override-channels --channel conda-forge $missing

#!/bin/sh
# Installs Tesseract with the system's package manager, unless it is there already.
set -eu

has() { command -v "$1" >/dev/null; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

has tesseract && exit 0
echo "Installing Tesseract." >&2
if has apt-get; then
    as_root apt-get update -qq || true # one stale source must not stop it
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends tesseract-ocr >/dev/null
elif has dnf; then
    as_root dnf install -q -y tesseract
elif has pacman; then
    as_root pacman -S --noconfirm tesseract tesseract-data-eng
elif has brew; then
    brew install tesseract
else
    echo "No known package manager: install Tesseract yourself." >&2
    exit 1
fi

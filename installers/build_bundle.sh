#!/usr/bin/env bash
# Builds OUT/rgbd-app, a folder that runs on Linux with no Python installed.
#
#   installers/build_bundle.sh [OUT]        OUT is dist/ unless given
#
# RGBD_APP_EXTRAS names the sensor bindings to include (default: realsense). `azure`, `kinect`
# and `kinect2` compile against their SDKs, so install those first. PYTHON names the interpreter to freeze.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
out=$(realpath -m "${1:-$root/dist}")
extras=${RGBD_APP_EXTRAS-realsense}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" # so that the installed package is frozen, not the checkout

"${PYTHON:-python3}" -m venv venv
venv/bin/pip install --quiet --no-compile "$root${extras:+[$extras]}" "pyinstaller~=6.22"
venv/bin/pyinstaller --noconfirm --log-level WARN --distpath "$out" "$root/installers/bundle.spec"

# Only the files with the most symbols are stripped, as stripping can break a library that its wheel patched.
find "$out/rgbd-app" -type f \( -name 'libpython*.so*' -o -name libllvmlite.so -o -path '*/kiwisolver/*.so' \) \
    -exec strip --strip-unneeded {} +

cp "$root"/installers/{add_to_desktop.sh,rgbd-app.desktop,udev/*.rules} \
    "$root"/{LICENSE,docs/licences.md,resources/icons/rgbd-app.svg} "$out/rgbd-app"
echo "Built $out/rgbd-app ($(du -sh "$out/rgbd-app" | cut -f1))."

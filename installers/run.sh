#!/usr/bin/env bash
# Runs rgbd-app from a checkout, installing it the first time.
#   installers/run.sh [--azure] [--kinect] [--realsense] [ARGUMENTS OF rgbd-app...]
# The leading flags add that sensor's package, and are needed once.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
extras=()
while [[ ${1:-} =~ ^--(azure|kinect|realsense)$ ]]; do
    extras+=("${1#--}")
    shift
done
"$here/setup.sh" ${extras[@]+"${extras[@]}"}
exec "$here/../.venv/bin/python" -m rgbd_app "$@"

#!/usr/bin/env bash
# Runs rgbd-app from a checkout, installing it and SFace the first time.
#   installers/run.sh [--SENSOR...] [ARGUMENTS OF rgbd-app...]
# A leading flag, such as --realsense, adds that sensor's package, and is needed once.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
extras=()
while [[ ${1:-} =~ ^--(azure|kinect|kinect2|femto|realsense|webcam)$ ]]; do
    extras+=("${1#--}")
    shift
done
"$here/setup.sh" ${extras[@]+"${extras[@]}"}
python=${RGBD_APP_VENV:-$here/../.venv}/bin/python
"$python" "$here/fetch_sface.py" || true # the app works without it
exec "$python" -m rgbd_app "$@"

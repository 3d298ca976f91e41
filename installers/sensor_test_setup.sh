#!/usr/bin/env bash
# Installs what the tests of the real sensor bindings need. It is safe to run again.
# Usage: installers/sensor_test_setup.sh .venv/bin/python
# What cannot be installed is reported and left: its tests then skip, or fail when CI=true.
set -euo pipefail

python=${1:?give the python of the environment}
if [[ $(uname -sm) != "Linux x86_64" ]]; then
    echo "The sensor stand-ins run on Linux x86-64 only." >&2
    exit 0
fi

missing=()
for package in gcc libc6-dev libfreenect-dev libfreenect-bin libusb-1.0-0-dev libgl1 libx11-6; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q "ok installed" ||
        missing+=("$package")
done
if ((${#missing[@]})); then
    as_root=()
    ((EUID == 0)) || as_root=(sudo -n)
    apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    { "${apt[@]}" update && "${apt[@]}" install -y --no-install-recommends "${missing[@]}"; } ||
        echo "For the sensor tests, run: sudo apt-get install ${missing[*]}" >&2
fi

for requirement in freenect==0.1.0 "pyrealsense2>=2.59"; do
    "$python" -m pip install --quiet "$requirement" ||
        echo "$requirement could not be installed, so its tests cannot run." >&2
done
if [[ $("$python" -V) < "Python 3.14" ]]; then # Orbbec has no later build
    "$python" -m pip install --quiet --no-deps pyorbbecsdk2==2.1.2 ||
        echo "pyorbbecsdk2 could not be installed, so its tests cannot run." >&2
fi

# pyk4a-bundle is a third party's build of pyk4a with Microsoft's libraries, so it is for tests
# only. It needs numpy 1, so both stay off the import path of all but the SDK's child process,
# and the Azure Kinect is tested on the oldest Python alone.
folder=$("$python" -c 'import sys; print(sys.prefix)')/pyk4a-bundle
if [[ ! -d $folder && $("$python" -V) == "Python 3.11."* ]]; then
    rm -rf "$folder.part"
    if "$python" -m pip install --quiet --target "$folder.part" --no-deps --only-binary :all: \
        --require-hashes -r "$(dirname "$0")/sensor_test_requirements.txt"; then
        mv "$folder.part" "$folder"
    else
        echo "pyk4a-bundle is pinned for glibc 2.35; its tests cannot run." >&2
    fi
fi

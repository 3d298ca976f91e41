#!/usr/bin/env bash
# Tests the built wheel on Windows' own Python and wheels, under Wine. It needs Debian or Ubuntu on
# x86-64, and micromamba.   installers/test_windows.sh [ARGUMENTS OF pytest...]
# RGBD_APP_WINDOWS names a folder in which to keep the installation between runs.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=${RGBD_APP_WINDOWS:-$(mktemp -d)}
data=$(realpath -m "${RGBD_APP_DATA:-$root/../shared/data}")
version=3.12
mapfile -t tests < <(grep '^[^#]' "$root/installers/windows_tests.txt")
(($#)) || set -- "${tests[@]}"

on_windows() { echo "Z:${1//\//\\}"; }

export WINEPREFIX=$work/wine WINEDEBUG=-all
export WINEDLLOVERRIDES='mscoree=;mshtml=;winedbg.exe=d;ucrtbase=n,b'
WINEPATH="$(on_windows "$work/python");$(on_windows "$work/python/Library/bin")"
export WINEPATH
unset DISPLAY PYTHONPATH
trap 'wineserver --kill 2>/dev/null || true; [[ ${RGBD_APP_WINDOWS:-} ]] || rm -rf "$work"' EXIT

# pip cannot choose a package's dependencies for another system, and uv can.
install() {
    "$work/tools/bin/uv" pip install --quiet --no-cache --python "$work/tools/bin/python" \
        --python-platform x86_64-pc-windows-msvc --python-version $version \
        --target "$work/python/Lib/site-packages" "$@"
}

if ! command -v wine >/dev/null; then
    as_root=()
    ((EUID == 0)) || as_root=(sudo -n)
    apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    "${apt[@]}" update
    "${apt[@]}" install -y --no-install-recommends wine wine64 >/dev/null
fi

if [[ ! -d $WINEPREFIX ]]; then
    "${PYTHON:-python3}" -m venv "$work/tools"
    "$work/tools/bin/pip" install --quiet uv
    CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$work/python" \
        --platform win-64 --channel conda-forge python=$version
    rm "$work/python/DLLs/_wmi.pyd" # optional, and it crashes Wine 8
    # Later releases of Qt and of Open3D's dash need libraries that Wine 8 lacks.
    install --requirement "$root/pyproject.toml" --extra test --extra kinect2 \
        'PySide6-Essentials==6.8.*' 'dash<3'
    install --no-deps pyorbbecsdk2==2.1.2
    # Wine 8 lacks this call too, and shutil does without it.
    echo 'import _winapi; del _winapi.CopyFile2' >"$work/python/Lib/site-packages/wine.pth"
    wineboot --init 2>/dev/null
    wine winecfg -v win10 2>/dev/null
fi

mkdir -p "$WINEPREFIX/dosdevices/unc/server/share" # Wine shows this folder as a network share
export RGBD_APP_TEST_SHARE='\\server\share'

# The tests are copied away from the source, so that they can import only the wheel.
rm -rf "$work/checkout"
"$work/tools/bin/pip" wheel --quiet --no-deps --wheel-dir "$work/checkout" "$root"
install --no-deps --reinstall "$work"/checkout/rgbd_app-*.whl
cp -r "$root"/{tests,installers,pyproject.toml} "$work/checkout"
cd "$work/checkout"

# Wine's Python cannot use a terminal or a file as its standard streams, but can use pipes.
RGBD_APP_DATA=$(on_windows "$data") OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
    timeout 1800 wine "$work/python/python.exe" -m pytest -p no:dash "$@" \
    </dev/null 2>&1 | cat

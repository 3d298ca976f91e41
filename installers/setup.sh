#!/usr/bin/env bash
# Makes .venv, and installs rgbd-app with the given extras and the system libraries it needs.
# It does nothing when they are there already.   installers/setup.sh [EXTRA...]
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
venv=${RGBD_APP_VENV:-$root/.venv}

python=$(command -v "${PYTHON:-python3}" || command -v python3 || command -v "$venv/bin/python") ||
    { echo "Python was not found; install it as docs/installing.md says." >&2; exit 1; }
"$python" "$root/installers/make_venv.py" --check

# Installs Debian packages where it may, and otherwise prints the line to run.
need_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        [[ $(uname) != Linux || -d $venv ]] ||
            echo "Install your system's equivalents of these Debian packages: $*" >&2
        return
    fi
    for package; do
        # Debian 13 and Ubuntu 24.04 give some libraries a t64 suffix.
        [[ $(dpkg-query -W -f='${Status}' "$package" "${package}t64" 2>/dev/null) == *"ok installed"* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo -n)
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    { "${apt[@]}" update && "${apt[@]}" install -y --no-install-recommends "${missing[@]}"; } >/dev/null ||
        echo "Some system libraries are missing. Run: sudo apt-get install ${missing[*]}" >&2
}

packages=(
    libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core # Qt
    libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 # Qt on X11
    libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xinerama0
    libusb-1.0-0 libgomp1 libidn2-0 libudev1 libx11-6 # Open3D
)
for extra; do
    case $extra in
    azure) packages+=(g++ python3-dev) ;;
    kinect) packages+=(gcc python3-dev libfreenect-dev libusb-1.0-0-dev) ;;
    kinect2) packages+=(g++ python3-dev pkg-config) ;;
    test) packages+=(xvfb xauth) ;;
    esac
done
need_packages "${packages[@]}"

[[ -d $venv ]] || "$python" -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
"$python" "$root/installers/make_venv.py" "$@"

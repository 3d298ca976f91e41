#!/usr/bin/env bash
# Installs rgbd-app as a user would, outside the checkout and in new environments, and uses it.
#
#   installers/check_install.sh [wheel] [git] [bundle] [PATH/TO/rgbd-app]     the first three unless named
#
# `git` installs the last commit; `wheel` and `bundle` build from the working tree. A path checks a
# program that is installed already. Real faces come from RGBD_APP_DATA, or else ../shared/data, and
# the embeddings from the tests' .venv; without them those steps are reported as skipped.
# It needs xvfb-run, and for `bundle` or a path also xdotool.
# shellcheck disable=SC2015  # in `A && B || fail`, either may fail
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
data=$(realpath -m "${RGBD_APP_DATA:-$root/../shared/data}")
embedding=$(compgen -G "$root/.venv/lib/*/site-packages/face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat" || true)
opencv_models=$root/.venv/opencv-models
LIMIT_S=900 # for any one step, on a busy machine

fail() { echo "FAILED: $1" >&2; exit 1; }

# Replaces this shell with the program, with no Python on its PATH and nothing from the caller's environment.
launch() {
    exec timeout $LIMIT_S env -i PATH=/nonexistent HOME="$PWD" LANG=C.UTF-8 RGBD_APP_HOME="$PWD/home" \
        HF_ENDPOINT="${hub:-}" DISPLAY="$DISPLAY" XAUTHORITY="$XAUTHORITY" "$program" "$@" >out 2>err
}

# Waits for the program that was launched last.
finish() {
    wait $! || { cat err >&2; fail "$1"; }
    if grep -q Traceback err; then cat err >&2; fail "$1 printed a traceback"; fi
}

# Runs the program, and leaves its stdout in ./out.
app() {
    local line="rgbd-app ${*//"$data"\//}"
    echo "  ${line//"$root"\//}"
    launch "$@" &
    finish "$line"
}

# Reads `identify --json`. Some face must be recognised, and the given share of labelled frames must
# rank the right person first. The bar catches a broken installation; it does not measure accuracy.
expect_right() {
    "$python" - "$1" <<'PYTHON' || fail "too few faces were identified"
import json, sys
frames = [json.loads(line) for line in open("out", encoding="utf-8")]
named = sum(face["status"] == "recognized" for frame in frames for face in frame["faces"])
labelled = [frame for frame in frames if frame["subject"]]
right = sum(
    any(best["name"] == frame["subject"] for face in frame["faces"] for best in face["candidates"][:1])
    for frame in labelled
)
print(f"    {named} faces recognised; right person first in {right} of {len(labelled)} labelled frames")
sys.exit(not named or right < float(sys.argv[1]) * len(labelled))
PYTHON
}

use_on_demo() {
    app identify demo --frames 60 --json
    expect_right 0.5
    app inspect demo --frames 3 --fuse 3 --out inspected # Open3D
    compgen -G 'inspected/*.ply' >/dev/null || fail "inspect wrote no PLY file"
    app doctor # a process for each sensor's SDK, which reports on its package
    [[ $(grep -cE 'package: .* (is|is not) installed' out) == 6 ]] || fail "doctor: $(<out)"
    ! grep -qE 'crashed|stopped answering' out || fail "an SDK's process is broken: $(<out)"
    mv out findings
    app demo --frames 30
    grep -q '^Showed 30 frames' out || fail "the window: $(<out)"
}

use_on_real_data() {
    app enroll "$data/kinect-dev/gallery.csv"
    app identify "$data/kinect-dev/probes.csv" --json
    expect_right 0.7
    mkdir few
    cp -r --no-preserve=mode "$data"/kinect-train/t0[1-4] few
    grep -E '^(subject|t0[1-4]),' "$data/kinect-train/manifest.csv" >few/manifest.csv
    app train few --out trained.npz # SPAMS
    app evaluate few --model trained.npz --report report.html # matplotlib, templates
    grep -q 'image/svg' report.html || fail "the report has no plot"
    app identify "$data/azure-kinect/recording.mkv" --json # FFmpeg, numba
    grep -q '"faces"' out && ! grep -q '"error"' out || fail "the recording: $(<out)"
}

use_deep() {
    app models install deep --from "$embedding" # ONNX
    app identify demo --frames 60 --json
    expect_right 0.5
}

# Downloads from a loopback server that stands in for Hugging Face.
use_sface() {
    local folder=hub/opencv/face_recognition_sface/resolve server port
    mkdir -p $folder
    ln -s "$opencv_models" $folder/main
    exec {server}< <(exec "$python" -u -m http.server 0 --bind 127.0.0.1 --directory hub 2>/dev/null)
    local pid=$!
    read -r _ _ _ _ _ port _ <&"$server"
    (hub=http://127.0.0.1:$port app models install sface) || { kill $pid; exit 1; }
    kill $pid
    app identify demo --frames 60 --json
    expect_right 0.5
}

# opencv-python brings a Qt of its own. Whichever OpenCV package is installed last provides cv2.
use_beside_opencv_python() {
    local package
    for package in opencv-python opencv-python-headless; do
        echo "  pip install $package"
        venv/bin/pip install --quiet --no-compile --force-reinstall --no-deps "$package"
        app demo --frames 30
        grep -q '^Showed 30 frames; recognised someone in [1-9]' out || fail "the window: $(<out)"
    done
}

# In a bundle, the window's worker and the SDK's process are the program itself, started again.
use_workers() {
    echo "  Models > Train, in the window"
    launch few &
    local window until=$((SECONDS + LIMIT_S))
    window=$(timeout $LIMIT_S xdotool search --sync --onlyvisible --name 'few.*rgbd-app') || fail "no window"
    # Keys are lost until the workspace has loaded, and change nothing once it is training.
    while [[ ! -f home/models/my-model.npz ]]; do
        ((SECONDS < until)) && kill -0 $! || { cat err >&2; fail "the window trained no model"; }
        xdotool windowfocus "$window" key ctrl+4 alt+2 ctrl+a f e w Return sleep 5
    done
    kill $!
    finish "closing the window"
    if grep -q 'pyrealsense2 is installed' findings; then
        app identify "$data/realsense/synthetic_20frames.db3" --frames 5 --json
        [[ $(grep -c '"faces"' out) == 5 ]] && ! grep -q '"error"' out || fail "RealSense: $(<out)"
    fi
}

install() {
    program=$PWD/venv/bin/rgbd-app
    case $1 in
    wheel)
        "$python" -m venv venv
        venv/bin/pip wheel --quiet --no-deps "$root"
        venv/bin/pip install --quiet --no-compile --only-binary :all: ./rgbd_app-*.whl # no compiler
        ;;
    git)
        "$python" -m venv venv
        venv/bin/pip install --quiet --no-compile "git+file://$root"
        ;;
    bundle)
        "$root/installers/build_bundle.sh" built
        mv built/rgbd-app "moved bundle"
        HOME=$PWD XDG_DATA_HOME='' "moved bundle/add_to_desktop.sh" >/dev/null
        program=$PWD/.local/bin/rgbd-app
        ;;
    *) program=$1 ;;
    esac
}

check() {
    echo "Checking $1"
    cd "$(mktemp -d -p "$work")"
    install "$1"
    use_on_demo
    if [[ -d $data/kinect-dev ]]; then
        use_on_real_data
        [[ $1 == wheel || $1 == git ]] || use_workers
    else
        echo "  SKIPPED the steps on real faces: there is no $data/kinect-dev (set RGBD_APP_DATA)"
    fi
    if [[ $embedding ]]; then
        use_deep
    else
        echo "  SKIPPED the deep model: run installers/setup.sh test first"
    fi
    if [[ -d $opencv_models ]]; then
        use_sface
    else
        echo "  SKIPPED the sface model: run installers/sface_test_setup.sh first"
    fi
    [[ $1 != wheel ]] || use_beside_opencv_python
    echo "Passed: $1"
}

(($#)) || set -- wheel git bundle
ways=()
for way; do
    [[ $way =~ ^(wheel|git|bundle)$ ]] || { [[ -f $way && -x $way ]] && way=$(realpath "$way"); } ||
        fail "$way is not wheel, git, bundle or a program"
    [[ $way =~ ^(wheel|git)$ ]] || command -v xdotool >/dev/null || fail "install xdotool first"
    ways+=("$way")
done

# A screen of its own, so that no keys go to the user's windows.
[[ ${RGBD_APP_OWN_SCREEN:-} ]] ||
    RGBD_APP_OWN_SCREEN=1 exec xvfb-run -a -s '-screen 0 1280x720x24' "$0" "${ways[@]}"

work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
for way in "${ways[@]}"; do
    check "$way"
done

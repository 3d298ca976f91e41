"""Makes .venv and installs rgbd-app into it, for setup.sh and run.ps1 alike.

    make_venv.py [EXTRA...]     does nothing for what is installed already
    make_venv.py --check        only refuses if there is no Python to do it with

PYTHON names the interpreter, and RGBD_APP_VENV another folder than .venv. Any Python from 3.6 on
can run this, so that one that is too old or too new gets as far as saying so.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = Path(os.environ.get("RGBD_APP_VENV") or ROOT / ".venv").absolute()
VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PYPROJECT = (ROOT / "pyproject.toml").read_text(encoding="utf-8")

# An extra would bring Orbbec's requirements, which break PyAV and the window.
NOT_EXTRAS = {"femto": ["--no-deps", "pyorbbecsdk2==2.1.2"]}

# Parts of the Linux wheels that rgbd-app never loads, under site-packages.
NEVER_LOADED = (
    # Qt Quick, and Qt's tools for developers.
    "PySide6/Qt/lib/libQt6Designer*",
    "PySide6/Qt/lib/libQt6Labs*",
    "PySide6/Qt/lib/libQt6Qml*",
    "PySide6/Qt/lib/libQt6Quick*",
    "PySide6/Qt/metatypes",
    "PySide6/Qt/qml",
    "PySide6/Qt/translations",
    "PySide6/QtQ*.so",
    "PySide6/qml*",
    # LiteRT for GPUs and phones.
    "ai_edge_litert/libLiteRtWebGpuAccelerator.so",
    "ai_edge_litert/tools/apply_plugin_main",
    "ai_edge_litert/vendors/**/*.so",
    # Open3D's viewers, for the desktop, browsers and notebooks, and its deep-learning operators.
    "open3d/examples",
    "open3d/open3d_*_ops.so",
    "open3d/resources",
    "dash/**/*.js",
    "dash/**/*.js.map",
    "jedi/third_party",
    "plotly/**/*.js",
)

# The dependencies have wheels for no other build than 64-bit CPython with its GIL.
_DESCRIBE = """
import sys, sysconfig
print("%d.%d" % sys.version_info[:2]
    + " (32-bit)" * (sys.maxsize < 2**32)
    + " (free-threaded)" * bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
    + " (PyPy)" * ("__pypy__" in sys.builtin_module_names))
"""


def supported() -> "list[str]":
    """The versions in pyproject.toml's range, oldest first."""
    limits = re.search(r'requires-python = ">=3\.(\d+),<3\.(\d+)"', PYPROJECT)
    return [f"3.{minor}" for minor in range(*map(int, limits.groups()))]


def version_of(python: "list[str]") -> "str | None":
    try:
        answer = subprocess.check_output([*python, "-c", _DESCRIBE], stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None
    return answer.decode().strip()


def find_python() -> "list[str]":
    """The command of the Python that was asked for, or else of any that will do."""
    versions, asked = supported(), os.environ.get("PYTHON")
    named = [["py", f"-{each}"] if os.name == "nt" else [f"python{each}"] for each in versions]
    candidates = [[asked]] if asked else [[sys.executable], *named]
    for python in candidates:
        if version_of(python) in versions:
            return python
    found = version_of(candidates[0])
    sys.exit(
        f"rgbd-app needs Python {versions[0]} to {versions[-1]}, but {candidates[0][0]} "
        f"{'is ' + found if found else 'cannot be run'}. Install one of those, and name it in the "
        "environment variable PYTHON."
    )


def python_for_a_new_venv() -> "list[str] | None":
    """None when the present one can stay. A system upgrade may have taken its Python away."""
    present = version_of([str(VENV_PYTHON)])
    if present not in supported() or not VENV_PYTHON.with_name("pip" + VENV_PYTHON.suffix).exists():
        return find_python()
    asked = os.environ.get("PYTHON") and find_python()
    if asked and version_of(asked) != present:
        sys.exit(f"{VENV} has Python {present}; delete that folder to change to {asked[0]}.")
    return None


def install(extra: str) -> None:
    """A stamp per extra holds the checksum of the pyproject.toml that it was installed from."""
    stamp, wanted = VENV / f"installed-{extra}", hashlib.sha256(PYPROJECT.encode()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing rgbd-app ({extra}), which can take a few minutes.", file=sys.stderr)
    target = ["--editable", str(ROOT) if extra == "base" else f"{ROOT}[{extra}]"]
    target = NOT_EXTRAS.get(extra, target)
    pip = [str(VENV_PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not sys.dont_write_bytecode:
        pip.append("--no-compile")  # Python then compiles only the modules that it loads
    if subprocess.call([*pip, *target], stdout=sys.stderr):
        page = "installing" if extra == "base" else "sensors"
        sys.exit(f"Installing {extra} failed; see pip's message above, and docs/{page}.md.")
    stamp.write_text(wanted)


def trim() -> None:
    """Only for an environment that was just made: one of the user's may have other uses."""
    for pattern in NEVER_LOADED:
        for path in list(VENV.glob(f"lib/python*/site-packages/{pattern}")):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def create(python: "list[str]") -> None:
    if VENV.exists() and any(VENV.iterdir()) and not (VENV / "pyvenv.cfg").exists():
        sys.exit(f"{VENV} is in the way, and is not a virtual environment; move it.")
    try:
        if subprocess.call([*python, "-m", "venv", "--clear", str(VENV)], stdout=sys.stderr):
            sys.exit(f"Python could not make {VENV}; see its message above.")
        install("base")
        if sys.platform == "linux":
            trim()
    except (SystemExit, KeyboardInterrupt):
        shutil.rmtree(VENV, ignore_errors=True)
        raise


def main(extras: "list[str]") -> None:
    python = python_for_a_new_venv()
    if extras == ["--check"]:
        return
    if python:
        create(python)
    for extra in ["base", *extras]:
        install(extra)


if __name__ == "__main__":
    main(sys.argv[1:])

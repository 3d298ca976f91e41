"""Makes .venv and installs rgbd-app into it. Both setup.sh and run.ps1 call this.

    make_venv.py [EXTRA...]     installs the app and the extras, unless they are there already
    make_venv.py --check        only checks that there is a suitable Python

The variable PYTHON names the interpreter, and RGBD_APP_VENV names a folder other than .venv.
This script runs on any Python from 3.6 on, so that it can tell the user that theirs is unsuitable.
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

# Orbbec's package cannot be an extra, because its requirements break PyAV and the window.
NOT_EXTRAS = {"femto": ["--no-deps", "pyorbbecsdk2==2.1.2"]}

# The dependencies have wheels only for 64-bit CPython with its GIL.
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
    """Return the command of the Python that PYTHON names, or else of any suitable one."""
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
    """Return the Python to make the environment with, or None if the present environment works.

    An environment stops working when a system upgrade removes its Python.
    """
    present = version_of([str(VENV_PYTHON)])
    if present not in supported() or not VENV_PYTHON.with_name("pip" + VENV_PYTHON.suffix).exists():
        return find_python()
    asked = os.environ.get("PYTHON") and find_python()
    if asked and version_of(asked) != present:
        sys.exit(f"{VENV} has Python {present}; delete that folder to change to {asked[0]}.")
    return None


def install(extra: str) -> None:
    """Install an extra, unless its stamp file shows that it came from this same pyproject.toml."""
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


def create(python: "list[str]") -> None:
    if VENV.exists() and any(VENV.iterdir()) and not (VENV / "pyvenv.cfg").exists():
        sys.exit(f"{VENV} is in the way, and is not a virtual environment; move it.")
    try:
        if subprocess.call([*python, "-m", "venv", "--clear", str(VENV)], stdout=sys.stderr):
            sys.exit(f"Python could not make {VENV}; see its message above.")
        install("base")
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

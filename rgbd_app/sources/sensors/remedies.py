"""The commands that `doctor` advises, suited to this system and to how rgbd-app was installed."""

import shlex
import sys
from pathlib import Path

from rgbd_app.paths import resource
from rgbd_app.sources.sensors.back_end import WINDOWS, system
from rgbd_app.sources.sensors.back_ends import BACK_ENDS

CHECKOUT = Path(__file__).parents[3]  # meaningful only when the app runs from a checkout
_RULES = "60-rgbd-app.rules"


def install_package(kind: str) -> str:
    """Return advice on how to install the Python package of one kind of sensor."""
    pip = BACK_ENDS[kind].binding.pip.split()
    if _is_bundle():
        if "--no-deps" in pip:
            return "No bundle can include this package; install rgbd-app from a checkout or by pip."
        return f"A bundle cannot be added to; build one with `{kind}` in RGBD_APP_EXTRAS."
    if Path(sys.prefix).resolve() != (CHECKOUT / ".venv").resolve():
        return f"Run `{pip_command('install', *pip)}`."
    if system() == WINDOWS:
        script = _quoted(CHECKOUT / "installers" / "run.ps1")
        return f"Run `powershell -ExecutionPolicy Bypass -File {script} --{kind} doctor`."
    return f"Run `{_quoted(CHECKOUT / 'installers' / 'run.sh')} --{kind} doctor`."


def pip_command(*words: str) -> str:
    """Return a command that runs this environment's pip, which a bare `pip` may not be."""
    command = " ".join(map(_quoted, [sys.executable, "-m", "pip", *words]))
    return f"& {command}" if command.startswith('"') else command  # as PowerShell needs


def install_udev_rules() -> str:
    rules = CHECKOUT / "installers" / "udev" / _RULES
    if _is_bundle():
        rules = Path(sys.executable).with_name(_RULES)
    elif not rules.exists():
        rules = resource(_RULES)
    return (
        f"Run `sudo cp {_quoted(rules)} /etc/udev/rules.d/ && sudo udevadm control --reload`, "
        "then plug the sensor in again."
    )


def _is_bundle() -> bool:
    return getattr(sys, "frozen", False)


def _quoted(word: str | Path) -> str:
    if system() != WINDOWS:
        return shlex.quote(str(word))
    return f'"{word}"' if set(str(word)) & set(" <>&();'") else str(word)

"""Commands that suit this system, and the way in which rgbd-app was installed on it."""

import shlex
import sys
from pathlib import Path

from rgbd_app.paths import resource
from rgbd_app.sources.sensors.back_end import WINDOWS, system
from rgbd_app.sources.sensors.back_ends import BACK_ENDS

CHECKOUT = Path(__file__).parents[3]  # if it has installers/
_RULES = "60-rgbd-app.rules"


def install_package(kind: str) -> str:
    pip = BACK_ENDS[kind].binding.pip.split()
    if is_bundle():
        if "--no-deps" in pip:
            return "A bundle cannot hold it; install rgbd-app from a checkout, or with pip."
        return f"A bundle cannot gain it; build one with `{kind}` in RGBD_APP_EXTRAS."
    if Path(sys.prefix).resolve() != (CHECKOUT / ".venv").resolve():
        return f"Run `{pip_command('install', *pip)}`."
    if system() == WINDOWS:
        script = _quoted(CHECKOUT / "installers" / "run.ps1")
        return f"Run `powershell -ExecutionPolicy Bypass -File {script} --{kind} doctor`."
    return f"Run `{_quoted(CHECKOUT / 'installers' / 'run.sh')} --{kind} doctor`."


def pip_command(*words: str) -> str:
    """This environment's own pip, which a bare `pip` seldom is."""
    command = " ".join(map(_quoted, [sys.executable, "-m", "pip", *words]))
    return f"& {command}" if command.startswith('"') else command  # as PowerShell needs


def install_udev_rules() -> str:
    in_checkout = CHECKOUT / "installers" / "udev" / _RULES
    rules = in_checkout if in_checkout.exists() else resource(_RULES)
    if is_bundle():
        rules = Path(sys.executable).with_name(_RULES)
    return (
        f"Run `sudo cp {_quoted(rules)} /etc/udev/rules.d/ && sudo udevadm control --reload`, "
        "then plug the sensor in again."
    )


def is_bundle() -> bool:
    return getattr(sys, "frozen", False)


def _quoted(word: str | Path) -> str:
    if system() != WINDOWS:
        return shlex.quote(str(word))
    return f'"{word}"' if set(str(word)) & set(" <>&();'") else str(word)

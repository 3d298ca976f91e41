"""The set-up scripts, in a copy of the files that they read. Nothing is downloaded."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from tests.support.command import ROOT
from tests.support.embedding import served

pytestmark = pytest.mark.skipif(os.name == "nt", reason="fakes interpreters with shell scripts")

POWERSHELL = pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
SCRIPTS = [
    pytest.param(["bash", "installers/run.sh"], id="sh"),
    pytest.param(["pwsh", "-File", "installers/run.ps1"], id="ps1", marks=POWERSHELL),
]

# Says that it is Python $VERSION. Its environments hold copies of it, and it logs their modules.
FAKE_PYTHON = """#!/bin/sh
case "$1 $2" in
"-c import"*) ;;
"-c "*) echo "$VERSION" ;;
"-m venv")
    rm -rf "$4" && mkdir -p "$4/bin" "$4/Scripts" && touch "$4/pyvenv.cfg" "$4/bin/pip"
    cp "$0" "$4/bin/python" && cp "$0" "$4/Scripts/python.exe" ;;
"-m pip") echo "$*" >>log; exit "${PIP_STATUS:-0}" ;;
"-m rgbd_app") shift 2; printf '<%s>' "$@"; exit 7 ;;
*/fetch_sface.py*) [ -z "$FETCH" ] || exec "$REAL_PYTHON" "$@" ;;
*) exec "$REAL_PYTHON" "$@" ;;
esac
"""


@pytest.fixture
def run_script(tmp_path):
    shutil.copytree(ROOT / "installers", tmp_path / "installers")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    fakes = tmp_path / "fakes"
    fakes.mkdir()
    for name, text in {"python": FAKE_PYTHON, "dpkg-query": "#!/bin/sh\necho ok installed"}.items():
        (fakes / name).write_text(text)
        (fakes / name).chmod(0o755)

    def run(*command, **variables):
        environment = {
            "PATH": f"{fakes}:{os.environ['PATH']}",
            "HOME": str(tmp_path),
            "HF_HUB_OFFLINE": "1",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "PYTHON": str(fakes / "python"),
            "REAL_PYTHON": sys.executable,
            "VERSION": "3.12",
        }
        return subprocess.run(
            command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("version", ["3.10", "3.15", "3.12 (32-bit)"])
def test_another_python_is_refused_before_anything_is_made(run_script, tmp_path, script, version):
    done = run_script(*script, VERSION=version)
    assert done.returncode == 1
    assert "needs Python 3.11 to 3.14" in done.stderr and f"is {version}." in done.stderr
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_failed_first_installation_leaves_no_environment(run_script, tmp_path, script):
    done = run_script(*script, PIP_STATUS="1")
    assert (done.returncode, done.stdout) == (1, "")
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_sensors_flag_installs_once_and_the_rest_goes_to_the_app(run_script, tmp_path, script):
    for _ in range(2):
        done = run_script(*script, "--realsense", "identify", "my data", "--azure")
        assert (done.returncode, done.stdout) == (7, "<identify><my data><--azure>")
    base, sensor = (tmp_path / "log").read_text().splitlines()
    assert base.endswith(f"--editable {tmp_path}") and "realsense" in sensor
    assert run_script(*script, "--azure", PIP_STATUS="1").returncode == 1
    assert (tmp_path / ".venv").exists()


@pytest.mark.parametrize("script", SCRIPTS)
def test_every_sensor_has_a_flag_that_installs_what_doctor_names(run_script, tmp_path, script):
    assert run_script(*script, *(f"--{kind}" for kind in BACK_ENDS)).stdout == "<>"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    _, *commands = (tmp_path / "log").read_text().splitlines()
    for (kind, back_end), command in zip(BACK_ENDS.items(), commands, strict=True):
        installed = [command]
        if command.endswith(f"[{kind}]"):
            installed = project["optional-dependencies"][kind] + project["dependencies"]
        assert all(each.pip in " ".join(installed) for each in back_end.bindings.values())


def test_an_environment_whose_python_is_gone_is_made_again(run_script, tmp_path):
    run_script("bash", "installers/setup.sh")
    (tmp_path / ".venv/bin/python").unlink()
    assert run_script("bash", "installers/run.sh", "demo").stdout == "<demo>"


@pytest.mark.parametrize("forbidden", ["", "1"])
def test_modules_are_compiled_ahead_only_if_python_may_not_later(run_script, tmp_path, forbidden):
    run_script("bash", "installers/setup.sh", PYTHONDONTWRITEBYTECODE=forbidden)
    assert ("--no-compile" in (tmp_path / "log").read_text()) == (not forbidden)


def test_a_folder_that_is_no_environment_is_never_cleared(run_script, tmp_path):
    done = run_script("bash", "installers/setup.sh", RGBD_APP_VENV="installers")
    assert "not a virtual environment" in done.stderr
    assert (tmp_path / "installers/run.sh").exists()


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize(("status", "news"), [(200, "Installed sface"), (403, "install sface`")])
def test_sface_is_tried_once_and_the_users_choice_stands(
    run_script, script, status, news, sface_file, home
):
    (home / "current-model.txt").write_text("dense")
    with served(sface_file, status) as asked:
        online = {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": os.environ["HF_ENDPOINT"]}
        first, second = (
            run_script(*script, "demo", FETCH="1", RGBD_APP_HOME=str(home), **online)
            for _ in range(2)
        )
    assert "39 MB from huggingface.co" in first.stderr and news in first.stderr
    assert (first.stdout, first.returncode, second.stderr, len(asked)) == ("<demo>", 7, "", 1)
    assert (home / "embeddings").exists() == (status == 200)
    assert (home / "current-model.txt").read_text() == "dense"

import signal
import subprocess
import sys

import pytest

from rgbd_app.cli import window
from rgbd_app.cli.main import COMMANDS
from tests.support.command import ROOT, attempt, refusal, run, start

HELP_IMPORTS = """
import contextlib, sys
from rgbd_app.cli.main import COMMANDS, main
for words in [[], *([command] for command in COMMANDS)]:
    with contextlib.suppress(SystemExit):
        main([*words, "--help"])
sys.exit(" ".join({"numpy", "cv2", "PySide6"} & set(sys.modules)) or None)
"""


def test_help_imports_nothing_slow():
    done = subprocess.run(
        [sys.executable, "-c", HELP_IMPORTS], cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("usage: rgbd-app") == len(COMMANDS) + 1


@pytest.mark.parametrize("command", [[], ["enroll"], ["identify"], ["inspect"], ["record"]])
def test_every_source_takes_the_same_options(command):
    text = run(*command, "--help").out
    for option in ("frames", "session", "condition", "stills", "depth-mode", "resolution", "fps"):
        assert f"--{option} " in text


@pytest.mark.parametrize("source", ["demo", "azure", "kinect", "kinect:1", "realsense"])
def test_a_source_alone_goes_to_the_window(source, monkeypatch):
    opened = []
    monkeypatch.setattr(window, "run", lambda args: opened.append(args.source) or 0)
    run(source)
    assert opened == [source]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["enrol", "x"], "is like 'enroll'"),
        (["--gallery", "x", "people", "list"], "command comes first"),
        (["identify"], "required: SOURCE"),
        (["identify", "demo", "--top", "0"], "1 or more"),
        (["identify", "demo", "--use", "thermal"], "rgbd"),
        (["identify", "demo", "--false-accept-rate", "5"], "0.01 or 1%"),
        (["identify", "demo", "--false-accept-rate", "low"], "0.01 or 1%"),
        (["identify", "no such file"], "no file or folder"),
        (["people", "delete", "Ada", "--yes", "--gallery", ""], "must not be empty"),
        (["people", "export", ""], "must not be empty"),
        (["people", "export", "out"], "nothing to export"),
        (["people", "rename", "Ada", "Bo"], "Nobody called Ada"),
        (["models", "use", "other"], "one of dense, deep"),
        (["models", "use", "deep"], "models install deep"),
        (["models", "recalibrate"], "10 people or more"),
    ],
)
def test_a_failure_is_one_sentence_on_stderr(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = attempt(*words)
    assert (outcome.status != 0, outcome.out, outcome.err.count("\n")) == (True, "", 1)
    assert cause in outcome.err
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("option", ["--gallery", "--model"])
def test_a_foreign_file_is_refused_and_left_untouched(option, portraits, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine\n" * 100)
    for command in ("enroll", "identify"):
        assert "notes.txt is" in refusal(command, portraits, option, notes)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine\n" * 100]


def test_an_option_that_a_source_cannot_use_is_pointed_out(portraits):
    assert "Ignoring --fps, which" in run("identify", portraits, "--fps", 15, "--session", "s1").err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_a_run_after_a_whole_line(tmp_path):
    with start("identify", "demo", "--json", "--gallery", tmp_path / "empty.db") as process:
        first = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        lines, messages = [first, *process.stdout], process.stderr.read()
    assert process.returncode == 0
    assert "Traceback" not in messages
    assert len(lines) < 540
    assert all(line.endswith("}\n") for line in lines)

import subprocess
import sys

import pytest

from tests.support.command import ROOT


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")
def test_a_kill_during_each_kind_of_write_loses_nothing():
    """In a process of its own, as forking one that has threads is not safe."""
    command = [sys.executable, "-m", "tests.support.crashes", "--rounds", "6"]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert output.count(" 1 kills,") == 6
    assert "Nothing was lost or damaged in 6 kills." in output

import re
import subprocess
import sys

import pytest

import rgbd_app
from tests.support.command import ROOT

PAGE = (ROOT / "docs" / "python-api.md").read_text("utf-8")
# A name may join this list, but can never leave it.
RELEASED = "Enroller Frame Gallery Pinhole Recognizer RgbdError S2CDL Use open_model open_source"


def test_each_public_name_loads_and_is_documented():
    assert set(rgbd_app.__all__) >= set(RELEASED.split())
    for name in rgbd_app.__all__:
        assert getattr(rgbd_app, name).__name__ == name
        assert f"`{name}" in PAGE
    with pytest.raises(AttributeError):
        _ = rgbd_app.Matcher


def test_importing_the_package_loads_nothing_slow():
    script = "import rgbd_app, sys; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_the_examples_print_what_the_page_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples, names = re.findall(r"```python\n(.*?)```\s*```text\n(.*?)```", PAGE, re.DOTALL), {}
    assert len(examples) == PAGE.count("```python") > 0
    for code, printed in examples:
        exec(code, names)
        assert capsys.readouterr().out == printed

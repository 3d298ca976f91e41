import json

import pytest

from tests.support import command
from tests.support.trees import write_manifest_tree


@pytest.fixture(scope="package")
def people(tmp_path_factory):
    """A manifest of nine people, p0 to p8, with three captures each."""
    return write_manifest_tree(tmp_path_factory.mktemp("trees") / "people", people=9)


@pytest.fixture
def subset(people, tmp_path):
    """Writes a manifest of the rows for which `keep(person, view)` holds."""

    def write(name, keep):
        header, *rows = (people / "manifest.csv").read_text().splitlines()
        path = people / f"{tmp_path.name}-{name}.csv"
        kept = [row for index, row in enumerate(rows) if keep(*divmod(index, 3))]
        path.write_text("\n".join([header, *kept]) + "\n")
        return path

    return write


@pytest.fixture
def warm(tmp_path_factory, monkeypatch, home):
    """One home for all the tests that ask, so that each frame is described once."""
    monkeypatch.setenv("RGBD_APP_HOME", str(tmp_path_factory.getbasetemp() / "warm"))


@pytest.fixture
def evaluate():
    """Runs the command, and gives its JSON."""

    return lambda *words: json.loads(command.run("evaluate", *words, "--json").out)


@pytest.fixture
def refusal():
    """Runs a command that must fail, and gives its message."""

    def run(*words):
        outcome = command.attempt("evaluate", *words)
        assert (outcome.status, outcome.out) == (1, "")
        return outcome.err

    return run

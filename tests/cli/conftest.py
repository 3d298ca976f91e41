import pytest

from tests.support.command import run, still, write_frames

NAMES = ("Ada", "Bo", "007")


@pytest.fixture(scope="session")
def portraits(tmp_path_factory):
    """One frontal still of each of three people."""
    rows = [(name, still(person)) for person, name in enumerate(NAMES)]
    return write_frames(tmp_path_factory.mktemp("portraits"), rows)


@pytest.fixture(scope="session")
def probes(tmp_path_factory):
    """Another still of each of them."""
    rows = [(name, still(person, 1)) for person, name in enumerate(NAMES)]
    return write_frames(tmp_path_factory.mktemp("probes"), rows)


@pytest.fixture
def three_enrolled(portraits):
    run("enroll", portraits)

import pytest

from tests.support.sensors import StandIn, put_first_on_path


@pytest.fixture
def attach(data, monkeypatch, tmp_path_factory):
    """`attach(kind)` plugs in a stand-in sensor."""
    return lambda kind: StandIn(kind, data, monkeypatch, tmp_path_factory)


@pytest.fixture
def uninstall(monkeypatch, tmp_path_factory):
    """`uninstall(package)` makes its import fail in child processes, by `error` if one is given."""
    folder = tmp_path_factory.mktemp("uninstalled")

    def hide(package, error="ModuleNotFoundError(name=__name__)"):
        (folder / f"{package}.py").write_text(f"raise {error}\n")
        put_first_on_path(monkeypatch, folder)

    return hide

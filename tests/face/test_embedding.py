import bz2
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rgbd_app.errors import Cancelled, ModelError
from rgbd_app.face.features.embedding import Embedding, embedding_installed, embedding_path
from rgbd_app.face.features.embedding_install import install_embedding
from tests.support.embedding import install_test_embedding, served

RAMP = np.tensordot([1, 2, 50], np.indices((150, 150, 3)), 1).astype(np.uint8)
# Every 16th number of what dlib 20.0.1 itself gives for RAMP.
FROM_DLIB = [-0.064468, -0.167799, -0.10022, 0.051743, 0.230354, -0.094118, -0.092309, 0.27026]


def noise(count):
    return np.random.default_rng(0).integers(0, 256, (count, 150, 150, 3), np.uint8)


@pytest.fixture(scope="module")
def site(tmp_path_factory, embedding_file):
    folder = tmp_path_factory.mktemp("site")
    packed = bz2.compress(embedding_file.read_bytes(), 1)
    (folder / "whole.bz2").write_bytes(packed)
    (folder / "cut.bz2").write_bytes(packed[:300_000])
    (folder / "garbled.bz2").write_bytes(b"BZh9" + bytes(100))
    (folder / "bomb.bz2").write_bytes(bz2.compress(bytes(30_000_000), 1))
    (folder / "page.html").write_text("<p>Sign in to this network</p>")
    return folder


def test_a_chosen_file_installs_and_agrees_with_dlib(embedding_file):
    assert not embedding_installed()
    install_embedding(embedding_file)
    assert Embedding().embed(RAMP[None])[0, ::16] == pytest.approx(FROM_DLIB, abs=1e-5)


def test_a_download_installs_and_reports_its_progress(site):
    shares = []
    with served(site / "whole.bz2"):
        install_embedding(progress=lambda stage, done, total: shares.append((stage, done / total)))
    downloading = [share for stage, share in shares if stage == "Downloading"]
    assert embedding_installed()
    assert len(downloading) > 10
    assert downloading == sorted(downloading)
    assert downloading[-1] == 1


@pytest.mark.parametrize("name", ["cut.bz2", "garbled.bz2", "bomb.bz2", "page.html", "absent"])
def test_a_wrong_file_or_download_keeps_what_was_installed(name, site, embedding_file):
    install_test_embedding(embedding_file)
    before = embedding_path().read_bytes()
    for file in (None, site / name):
        with served(site / name), pytest.raises(ModelError):
            install_embedding(file)
    assert embedding_path().read_bytes() == before


def test_a_cancelled_download_leaves_nothing(site, home):
    def cancel(stage, done, total):
        if done:
            raise Cancelled

    with served(site / "whole.bz2"), pytest.raises(Cancelled):
        install_embedding(progress=cancel)
    assert not list(home.iterdir())


def test_a_missing_or_damaged_network_says_how_to_install_it():
    with pytest.raises(ModelError, match="not installed"):
        Embedding()
    embedding_path().parent.mkdir()
    embedding_path().write_bytes(b"not a network")
    with pytest.raises(ModelError, match="install deep` again"):
        Embedding()


def test_a_batch_gives_what_single_faces_give_on_several_threads(embedding_file):
    install_test_embedding(embedding_file)
    chips = noise(10)
    with ThreadPoolExecutor(3) as pool:
        singles = np.concatenate(list(pool.map(Embedding().embed, chips[:, None])))
    assert Embedding().embed(chips) == pytest.approx(singles, abs=1e-5)
    assert Embedding().embed(chips[:0]).shape == (0, 128)

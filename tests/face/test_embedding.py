import bz2
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pytest

from rgbd_app.errors import Cancelled, ModelError
from rgbd_app.face.features import embedding_install
from rgbd_app.face.features.embedding import own_embedding
from rgbd_app.face.features.embedding_install import install_embedding
from rgbd_app.face.features.embedding_network import infer
from tests.support.embedding import DLIB, SFACE, install_test_embedding, served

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


def test_a_chosen_folder_installs_and_agrees_with_dlib(embedding_file):
    assert not DLIB.is_installed
    install_embedding(DLIB, embedding_file.parent)
    assert infer(DLIB, RAMP)[::16] == pytest.approx(FROM_DLIB, abs=1e-5)


def test_a_download_installs_and_reports_its_progress(site):
    shares = []
    with served(site / "whole.bz2"):
        install_embedding(
            DLIB, progress=lambda stage, done, total: shares.append((stage, done / total))
        )
    downloading = [share for stage, share in shares if stage == "Downloading"]
    assert DLIB.is_installed
    assert len(downloading) > 10
    assert downloading == sorted(downloading)
    assert downloading[-1] == 1


@pytest.mark.parametrize("name", ["cut.bz2", "garbled.bz2", "bomb.bz2", "page.html"])
def test_a_wrong_file_or_download_keeps_what_was_installed(name, site, embedding_file):
    install_test_embedding(embedding_file)
    before = DLIB.path.read_bytes()
    for file in (None, site / name):
        with served(site / name), pytest.raises(ModelError):
            install_embedding(DLIB, file)
    assert DLIB.path.read_bytes() == before


@pytest.mark.parametrize("embedding", [DLIB, SFACE], ids=["dlib", "sface"])
def test_a_cancelled_download_leaves_nothing(embedding, site, home):
    def cancel(stage, done, total):
        if done:
            raise Cancelled

    with served(site / "whole.bz2"), pytest.raises(Cancelled):
        install_embedding(embedding, progress=cancel)
    assert not list(home.iterdir())


def test_sface_comes_by_one_request_that_says_nothing_of_the_user(sface_file, home, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    with served(sface_file) as asked:
        install_embedding(SFACE)
    ((path, headers),) = asked
    assert path == f"/opencv/face_recognition_sface/resolve/main/{SFACE.file}"
    assert "Authorization" not in headers
    assert ";" not in headers["User-Agent"]  # the client's telemetry is a list in this header
    assert [file for file in home.rglob("*") if file.is_file()] == [SFACE.path]
    assert SFACE.path.read_bytes() == sface_file.read_bytes()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 403}, r"failed \(403 Forbidden\)"),
        ({"cut": True}, "The download failed"),
        ({}, "is not OpenCV’s SFace"),
    ],
)
def test_a_refusal_a_cut_or_a_wrong_hash_keeps_the_sface_that_was_there(fault, message, site):
    SFACE.path.parent.mkdir()
    SFACE.path.write_bytes(b"earlier")
    with served(site / "page.html", **fault), pytest.raises(ModelError, match=message):
        install_embedding(SFACE)
    assert [file.read_bytes() for file in SFACE.path.parent.iterdir()] == [b"earlier"]


@pytest.mark.parametrize("status", [403, 200], ids=["refused", "another page"])
def test_a_blocked_download_goes_to_the_mirror_or_else_names_the_remedy(status, site, tmp_path):
    (whole := tmp_path / "network").write_bytes(b"weights")
    small = own_embedding("small.onnx", sha256(b"weights").hexdigest(), 128, "raw")
    with served(site / "page.html", status):
        blocked = replace(small, source=DLIB.source)
        with pytest.raises(ModelError, match="--from FILE"):
            install_embedding(replace(blocked, mirrors=(blocked.source,)))
        with served(whole):
            install_embedding(replace(blocked, mirrors=(DLIB.source,)))
    assert small.path.read_bytes() == b"weights"


def test_a_hub_that_never_answers_is_given_up(site, monkeypatch):
    monkeypatch.setattr(embedding_install, "_TIMEOUT_S", 0.05)
    with served(site / "page.html"), socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with monkeypatch.context() as patch, pytest.raises(ModelError, match="timed out"):
            patch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", address)
            install_embedding(SFACE)


def test_a_users_own_embedding_installs_only_from_its_very_file(sface_file, site):
    own = own_embedding("mine.onnx", SFACE.sha256, 128, "raw")
    for file, message in [(None, "--from"), (site / "page.html", "is not mine"), (site, "be read")]:
        with pytest.raises(ModelError, match=message):
            install_embedding(own, file)
    assert not own.is_installed
    install_embedding(own, sface_file)
    assert infer(own, RAMP[:112, :112]).shape == (128,)


@pytest.mark.parametrize(("embedding", "name"), [(DLIB, "deep"), (SFACE, "sface")])
def test_a_damaged_network_says_how_to_install_it(embedding, name):
    embedding.path.parent.mkdir()
    embedding.path.write_bytes(b"not a network")
    with pytest.raises(ModelError, match=f"install {name}` again"):
        infer(embedding, RAMP)


def test_several_threads_give_what_one_gives(embedding_file):
    install_test_embedding(embedding_file)
    chips = noise(10)
    with ThreadPoolExecutor(3) as pool:
        together = np.array(list(pool.map(lambda chip: infer(DLIB, chip), chips)))
    assert together == pytest.approx(np.array([infer(DLIB, chip) for chip in chips]), abs=1e-5)

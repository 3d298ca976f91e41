import os
import tempfile
from pathlib import Path

import pytest

from rgbd_app.gallery.gallery import Gallery
from tests.support.galleries import noise_view, toy_model

SHARE = os.environ.get("RGBD_APP_TEST_SHARE")


@pytest.mark.skipif(not SHARE, reason=r"RGBD_APP_TEST_SHARE names no folder like \\server\share")
def test_a_gallery_on_a_windows_share_opens():
    with tempfile.TemporaryDirectory(dir=SHARE) as folder:
        path = Path(folder, "our gallery.db")
        Gallery(path).add("Ada", [noise_view(0)], toy_model())
        assert [person.name for person in Gallery(path).people()] == ["Ada"]

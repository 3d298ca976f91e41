import numpy as np
import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.finding.color_finder import ColorFinder
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.turning import turned
from tests.support.command import still


@pytest.fixture(scope="module")
def finder():
    return ColorFinder()


def gaps(finder, color, degrees):
    """How far each mesh in the turned picture is from the upright one's, in widths of the face."""
    upright = finder.find(color)[0]
    frame = turned(Frame(color, landmarks=upright.mesh[:, :2]), degrees)
    return [
        np.linalg.norm(face.mesh[:, :2] - frame.landmarks, axis=1).mean() / upright.box.width
        for face in finder.find(frame.color)
    ]


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("person", range(3))
def test_a_turned_face_gets_the_mesh_that_it_has_upright(finder, person, degrees):
    (gap,) = gaps(finder, still(person).color, degrees)
    assert gap < 0.03


def test_no_real_face_upside_down_is_given_a_mesh_the_wrong_way_up(finder, data):
    samples = open_dataset(data / "kinect-dev" / "gallery.csv").samples[:16]
    found = [gap for sample in samples for gap in gaps(finder, sample.load(Use.RGB).color, 180)]
    assert len(found) >= 15
    assert max(found) < 0.1

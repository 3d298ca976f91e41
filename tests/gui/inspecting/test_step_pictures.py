"""What Inspect shows of a face, worked out without a window."""

import numpy as np

from rgbd_app.face.canonical.relit import Step
from rgbd_app.gui.inspect.inspection import SourceFace, inspect_target
from rgbd_app.gui.inspect.step_pictures import StepPictures
from rgbd_app.gui.inspect.verdict import difference_picture
from rgbd_app.imaging.frame import Use
from tests.support.portraits import seen


def inspected(use):
    head = seen(use=use)
    return inspect_target(SourceFace(head.frame, head.face), None, steady=False)


def test_the_options_apply_only_to_a_face_that_has_what_they_need():
    color, depth = inspected(Use.RGB), inspected(Use.DEPTH)
    of_color = StepPictures(color, measured=True)
    assert of_color.normals_kind == "estimated" and "normals" in of_color.names
    assert of_color.value_at(Step.DEPTH, 0.5, 0.5) == ""

    of_depth = StepPictures(depth, measured=True, mark_filled=True)
    assert {"measured_normals", "canonical"} <= set(of_depth.names)
    assert not np.array_equal(of_depth.picture(Step.NORMALS), depth.pictures[Step.NORMALS])
    assert of_depth.value_at(Step.DEPTH, 0.5, 0.5).endswith(" mm")
    assert difference_picture(color, depth) == (None, "Needs colour in both, or in neither")

"""Which captures are enrolled, and which are the probes."""

from itertools import product

import pytest

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.evaluation import notes
from rgbd_app.evaluation.overlap import SampleDigests
from rgbd_app.evaluation.roles import Roles
from rgbd_app.evaluation.splits import default_partition

STUDY = Dataset(
    "study",
    "recordings",
    [
        Sample(Labels(subject=person, session=session, condition=condition), None)
        for person, session, condition in product("AB", "12", ("smile", "neutral"))
    ],
)


@pytest.mark.parametrize(
    ("roles", "enrolled", "probed"),
    [
        (Roles(enrol_session="1", probe_session="2"), "1s 1n", "2s 2n"),
        (Roles(enrol_session="2", enrol_condition="Smile"), "2s", "1s 1n 2n"),
        (Roles(enrol_session="1", probe_condition="smile"), "1s 1n", "2s"),
        (Roles(enrol_session="1", probe_session="1", probe_condition="smile"), "1n", "1s"),
        (Roles(probe_session="1"), "2n", "1s 1n"),
    ],
)
def test_no_capture_plays_both_parts(roles, enrolled, probed):
    for part, wanted in zip(roles.divide(STUDY, None), (enrolled, probed), strict=True):
        labels = [sample.labels for sample in part.samples]
        assert [each.session + each.condition[0] for each in labels] == wanted.split() * 2


def test_an_enrolled_video_gives_no_probes():
    videos = ["A1", "A1", "A2", "A2", "B1", "B1"]
    partition = default_partition([Labels(subject=name[0], recording=name) for name in videos])
    assert (partition.gallery, partition.probes) == ([0, 1, 4, 5], [2, 3])


def test_with_one_video_each_its_frames_are_probes_and_a_note_says_so():
    labels = [Labels(subject=name, recording=name) for name in "AABB"]
    partition = default_partition(labels)
    assert partition.probes == [1, 3]
    assert "videos also give 2 probes" in next(
        notes.leaks(labels, [SampleDigests()] * 4, partition)
    )

import pytest

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.live.enrolment_plan import EnrolmentPlan
from rgbd_app.live.probe_results import SampleFilter

LABELS = [("Bo", "smile"), ("Bo", "neutral"), (None, None), ("Ada", "smile"), ("Cy", "dark")]
DATASET = Dataset("", "", [Sample(Labels(subject=s, condition=c), None) for s, c in LABELS])


@pytest.mark.parametrize(
    ("choices", "positions"),
    [
        ({}, [1, 3, 4]),
        ({"one_each": False}, [0, 1, 3, 4]),
        ({"n_strangers": 2}, [3]),
        ({"among": SampleFilter(condition="smile")}, [0, 3]),
    ],
)
def test_the_choices_decide_what_is_enrolled(choices, positions):
    assert EnrolmentPlan(DATASET, **choices).positions() == positions


def test_unlabelled_pictures_are_not_counted():
    described = EnrolmentPlan(DATASET, n_strangers=1).describe()
    assert described == "Enrols 2 pictures of 2 people, and leaves 2 pictures to recognise."

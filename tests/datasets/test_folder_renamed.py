"""However a small data set is renamed and nested, it is read rightly or the user is told."""

import tempfile
from pathlib import Path

from hypothesis import Phase, event, given, settings
from hypothesis import strategies as st

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Use
from tests.support.folders import numbers, put_color, put_depth

COLOR_WORDS = ["rgb", "color", "Colour", "RGB_images", "colorFrames", "color_raw", "images"]
DEPTH_WORDS = ["depth", "Depth", "DEPTH", "depth_maps", "aligned_depth", "depthRaw", "depth_16bit"]
ODD_WORDS = ["kinect", "z", "d", "range", "left", "c", "tex", "ch1", "afstand", "beeld", "vis"]
NAMES = [("Ann", "Bo"), ("007", "008"), ("Zoë Li", "李雷"), ("p1", "p2"), ("Iris", "O'Neil")]
COUNTS = ["{n}", "{n:04}", "frame_{n:03}", "IMG-{n}", "1700000000.{t}"]
WRAPPERS = ["", "train/", "data/faces/", "My Study/", "2024-05-01/", "export/train/"]
ARRANGEMENTS = [
    "{person}/{word}/{count}",
    "{word}/{person}/{count}",
    "{person}/{count}{joint}{word}",
    "{person}/{word}{joint}{count}",
    "{person}/take1/{word}/{count}",
    "{person}/{word}/{word}{joint}{count}",
    "{person}_{word}/{count}",
    "{word}/{person}_{count}",
    "{person}_{count}_{word}",
]


@settings(max_examples=120, derandomize=True, database=None, deadline=None, phases=[Phase.generate])
@given(
    words=st.tuples(
        st.sampled_from(COLOR_WORDS * 3 + ODD_WORDS), st.sampled_from(DEPTH_WORDS * 3 + ODD_WORDS)
    ).filter(lambda words: words[0] != words[1]),
    names=st.sampled_from(NAMES),
    count=st.sampled_from(COUNTS),
    wrapper=st.sampled_from(WRAPPERS),
    arrangement=st.sampled_from(ARRANGEMENTS),
    joint=st.sampled_from("_-. "),
    suffixes=st.tuples(
        st.sampled_from(["png", "JPG", "bmp"]), st.sampled_from(["png", "npy", "tif"])
    ),
)
def test_a_renamed_set_gives_the_clean_result_or_a_message(
    words, names, count, wrapper, arrangement, joint, suffixes
):
    with tempfile.TemporaryDirectory() as folder:
        for number in range(4):
            for put, word, suffix in zip((put_color, put_depth), words, suffixes, strict=True):
                own = count.format(n=number % 2, t=100_000 + 500_000 * (number % 2))
                file = arrangement.format(
                    person=names[number // 2], word=word, count=own, joint=joint
                )
                put(Path(folder, f"{wrapper}{file}.{suffix}"), number)
        dataset = open_dataset(folder)
        notes = " ".join(dataset.notes)
        try:
            read = {
                numbers(sample.load(Use.RGBD)): sample.labels.subject for sample in dataset.samples
            }
        except InputError as error:
            read = None
            assert str(error) in notes
    is_usual = words[0] in COLOR_WORDS and words[1] in DEPTH_WORDS
    if read is None:
        event("refused")
        assert not is_usual
        assert "cannot be read with" in notes
    elif read != {(number, number): names[number // 2] for number in range(4)}:
        event("other people")
        assert set(read) == {(number, number) for number in range(4)}
        assert not (is_usual and "{person}/" in arrangement)
        named = set(read.values()) - {None}  # with nobody named, enrolling asks who it is
        assert not named or (any(name in notes for name in named) and "--people" in notes)

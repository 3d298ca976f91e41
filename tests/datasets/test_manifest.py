import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rgbd_app.datasets.manifest import MANIFEST_HEADER, manifest_line
from rgbd_app.datasets.manifest_reader import read_manifest
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Labels
from rgbd_app.datasets.table import MAX_TABLE_LINES, MAX_TABLE_MB
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Orthographic, Pinhole
from rgbd_app.imaging.files.color import write_color
from rgbd_app.imaging.files.depth import write_depth
from rgbd_app.imaging.files.infrared import write_infrared
from rgbd_app.imaging.frame import Use
from tests.support.damage import damages

CLEAN = (
    "subject,condition,color,depth,fx,fy,cx,cy,depth_scale\n"
    "007,neutral,é/c.png,é/d.png,365.5,365.5,3.5,2.5,0.5\n"
    "Zoë,free,é/c.png,é/d.png,1050.25,1050.25,3.5,2.5,2\n"
)
FILES = {"color": "é/c.png", "depth": "é/d.png"}
seeded = settings(max_examples=150, derandomize=True, deadline=None)


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manifest")
    (folder / "é").mkdir()
    write_color(folder / "é/c.png", np.full((6, 8, 3), 9, np.uint8))
    write_depth(folder / "é/d.png", np.full((6, 8), 800))
    write_depth(folder / "small.png", np.full((3, 5), 800))
    write_depth(folder / "turned.png", np.full((8, 6), 800))
    write_depth(folder / "8bit.png", np.full((6, 8), 200))
    (folder / "points.txt").write_text("1 2\r\n3.5\t4\r\n\r\n")

    def write(text):
        (folder / "manifest.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return folder / "manifest.csv"

    return write


def meaning(path):
    loaded = [(sample.labels, sample.load(Use.RGBD)) for sample in read_manifest(path).samples]
    return [(labels, f.camera, f.timestamp, f.depth_mm[0, 0]) for labels, f in loaded]


def test_columns_give_labels_camera_and_scale(write):
    labels = Labels(file="é/c.png", subject="007", condition="neutral")
    assert meaning(write(CLEAN))[0] == (labels, Pinhole(365.5, 365.5, 3.5, 2.5), None, 400)


def with_decimal_commas(text):
    return text.replace(",", ";").replace(".5", ",5").replace(".25", ",25")


SAVED_AS = {
    "semicolons and decimal commas": with_decimal_commas,
    "thousands": lambda text: with_decimal_commas(text).replace("1050", "1.050"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "header case": lambda t: t.replace("color", " Colour ").replace("depth_scale", "Depth Scale"),
    "other headers": lambda t: t.replace("subject", "Person").replace(
        "color,depth,fx", "RGB file,depth_path,fx (px)"
    ),
    "headers with no word for their kind": lambda t: t.replace("color,depth,", "image,z,"),
    "spaces": lambda text: text.replace(",", " , "),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "title": lambda text: "Lab captures, May\n\n" + text,
    "title that is a column's name": lambda text: "Depth,,,,,,,,\n" + text,
    "separator hint": lambda text: "sep=,\n" + text,
    "backslashes": lambda text: text.replace("/", "\\"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "other columns": lambda text: text.replace("\n", ',"a, b",\n'),
    "repeated header": lambda text: text.replace("Zoë", CLEAN.splitlines()[0] + "\nZoë"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_manifests_as_people_save_them_mean_the_same(write, way):
    assert meaning(write(SAVED_AS[way](CLEAN))) == meaning(write(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("365.5,365.5", "wide,365.5", 'Line 2 .* fx "wide"'),
        ("365.5,365.5", '"1,050",365.5', "Line 2 .* thousands"),
        ("365.5,365.5", "365,5,365,5", "Line 2 .* more cells"),
        ("365.5,365.5", ",365.5", "Line 2 .* all four"),
        ("365.5,365.5", "0,365.5", "Line 2 .* fx 0; give it in pixels"),
        ("365.5,365.5", "3.6,3.6", "Line 2 .* fx 3.6; give it in pixels"),
        ("365.5,365.5", "365.5,1e30", "Line 2 .* fy 1e30"),
        ("3.5,2.5", "1e9,2.5", "Line 2 .* cx 1e9"),
        ("2.5,0.5", "2.5,-1", "Line 2 .* depth_scale -1"),
        ("2.5,0.5", "2.5,0.001", r"d\.png .* 0\.8 mm.*depth_scale"),
        ("2.5,0.5", "2.5,1000", r"d\.png .* 800000 mm.*depth_scale"),
        ("é/d.png", "8bit.png", r"8bit\.png .* 100 mm"),
        ("é/d.png", "turned.png", "turned.png is 6×8 .* EXIF"),
        ("é/c.png,é/d.png", ",", "Line 2 .* no image"),
        ("é/d.png", "gone.png", "no file .*gone.png"),
        ("é/d.png", "small.png", "small.png is 5×3 but .*c.png is 8×6"),
    ],
)
def test_a_bad_row_names_its_cause_and_spares_the_others(write, old, new, cause):
    bad, good = read_manifest(write(CLEAN.replace(old, new, 1))).samples
    with pytest.raises(InputError, match=cause):
        bad.load(Use.RGBD)
    assert good.load(Use.RGBD).use is Use.RGBD


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column named color or depth"),
        ("color,color\na,b\n", "two columns"),
        ("color,recording,recording\na,b,c\n", "two columns named recording"),
        ("color,depth\n", "no frames"),
        (CLEAN.replace("007", '"007'), "quote"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_an_unusable_manifest_is_refused_with_the_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        open_dataset(write(text))


@pytest.mark.parametrize("header", ["subject,color", "color,subject"])
@pytest.mark.parametrize("last", ["Total,1", "Total,", "```", "---,---"])
def test_a_row_that_is_no_frame_is_refused_by_its_line(write, header, last):
    _, row = read_manifest(write(f"{header}\né/c.png,é/c.png\n{last}\n")).samples
    with pytest.raises(InputError, match=r"^Line 3 of .*manifest\.csv"):
        row.load(Use.RGBD)


def test_too_large_a_manifest_is_refused(tmp_path):
    with (tmp_path / "manifest.csv").open("wb") as stream:
        stream.truncate((MAX_TABLE_MB + 1) * 10**6)
    with pytest.raises(InputError, match=f"limit of {MAX_TABLE_MB} MB"):
        open_dataset(tmp_path)


def test_too_many_rows_are_refused(write):
    with pytest.raises(InputError, match=f"limit of {MAX_TABLE_LINES:,} rows"):
        open_dataset(write("color\n" + "a.png\n" * MAX_TABLE_LINES))


def test_a_column_that_is_not_used_is_reported(write):
    (note,) = read_manifest(write("color,mask,age,empty\né/c.png,é/c.png,30,\n")).notes
    assert 'columns "mask", "age" of' in note


def test_depth_of_half_the_resolution_is_scaled_and_alone_has_half_the_camera(write):
    write_depth(write("").parent / "half.png", np.full((3, 4), 800))
    (sample,) = read_manifest(
        write("color,depth,fx,fy,cx,cy\né/c.png,half.png,50,50,3.5,2.5")
    ).samples
    assert sample.load(Use.RGBD).depth_mm.tolist() == [[800] * 8] * 6
    assert sample.load(Use.DEPTH).camera == Pinhole(25, 25, 1.5, 1)


def test_a_modality_left_out_is_never_opened(write):
    no_color, no_depth = read_manifest(write("color,depth\ngone,é/d.png\né/c.png,gone\n")).samples
    assert no_color.load(Use.DEPTH).use is Use.DEPTH
    assert no_depth.load(Use.RGB).use is Use.RGB


def test_infrared_keeps_its_values_with_or_without_colour(write):
    folder = write("").parent
    write_infrared(folder / "ir.png", np.full((6, 8), 1234))
    rows = [
        manifest_line(Labels(), **FILES, infrared="ir.png"),
        manifest_line(Labels(), infrared="é/c.png"),
    ]
    whole, alone = read_manifest(write(MANIFEST_HEADER + "".join(rows))).samples
    assert whole.load(Use.RGBD).infrared[0, 0] == 1234
    assert whole.load(Use.IRD).color is None
    assert whole.load(Use.RGB).infrared is None
    assert (alone.labels.file, alone.load(Use.RGBD).infrared[0, 0]) == ("é/c.png", 9)


def test_a_range_scan_may_start_from_zero(write):
    (sample,) = read_manifest(write("depth,mm_per_pixel,cx,cy\n8bit.png,0.5,4,3\n")).samples
    assert sample.load(Use.RGBD).depth_mm[0, 0] == 200


def test_a_name_pasted_with_a_no_break_space_is_the_same_name(write):
    (sample,) = read_manifest(write("subject,color\nZoë\xa0M\xa0,é/c.png\n")).samples
    assert sample.labels.subject == "Zoë M"


def test_landmarks_are_read(write):
    (sample,) = read_manifest(write("color,landmarks\né/c.png,points.txt\n")).samples
    assert sample.load(Use.RGBD).landmarks.tolist() == [[1, 2], [3.5, 4]]


@pytest.mark.parametrize("text", ["depth\né/d.png\n", "depth,fx,fy,cx,cy\né/d.png,,,,\n"])
def test_the_user_is_told_of_missing_intrinsics(write, text):
    assert "intrinsics" in read_manifest(write(text)).notes[0]
    assert not read_manifest(write(CLEAN)).notes


@pytest.mark.parametrize(
    ("rows", "is_video"),
    [("a,1 ,2 a,3", True), ("a,1 b,2", False), ("a,2 a,2", False), ("a,1 a,", False)],
)
def test_video_needs_rising_timestamps_and_one_subject(write, rows, is_video):
    text = "subject,timestamp,color\n" + "".join(f"{row},c.png\n" for row in rows.split())
    assert read_manifest(write(text)).is_video is is_video


def test_picking_a_condition_ignores_case_and_lists_the_choices(write):
    (sample,) = open_dataset(write(CLEAN), condition="FREE").samples
    assert sample.labels.subject == "Zoë"
    with pytest.raises(InputError, match="choose from free, neutral"):
        open_dataset(write(CLEAN), condition="smile")


names = (
    st.one_of(st.text("'=+-@,;\"\n\r\\ a0é"), st.text(), st.sampled_from(["=1+1", "color", "NA"]))
    .map(lambda text: unicodedata.normalize("NFC", text).strip())
    .filter(lambda text: text and not {"\0", "\xa0"} & set(text))
)
lengths = st.one_of(st.floats(20, 5000), st.just(21.234))
cameras = st.one_of(
    st.none(),
    st.builds(Pinhole, *[lengths] * 4),
    st.builds(Orthographic, st.floats(0.01, 20), lengths, lengths),
)


@seeded
@given(names, names, cameras, st.one_of(st.none(), st.floats(0, 2e9)))
def test_what_we_write_reads_back_exactly(write, subject, session, camera, timestamp):
    labels = Labels(file="é/c.png", subject=subject, session=session)
    line = manifest_line(labels, **FILES, camera=camera, timestamp=timestamp)
    assert meaning(write(MANIFEST_HEADER + line)) == [(labels, camera, timestamp, 800)]


def test_a_name_is_not_written_as_a_formula():
    assert manifest_line(Labels(subject="=1+1"), **FILES).startswith("'=1+1,")


def test_a_recording_cut_at_any_byte_reads_up_to_its_last_whole_frame(write):
    labels, camera = Labels(subject='李, "Zoë"'), Pinhole(500.25, 500.25, 3.5, 2.5)
    first, last = (manifest_line(labels, **FILES, camera=camera, timestamp=t) for t in (1.5, 12.75))
    whole = meaning(write(MANIFEST_HEADER + first + last))
    for cut in range(len(last.encode())):
        path = write((MANIFEST_HEADER + first).encode() + last.encode()[:cut])
        assert meaning(path) in (whole[:1], whole)
        assert read_manifest(path).is_video


@seeded
@given(damages())
def test_a_damaged_manifest_raises_only_input_errors(write, damage):
    try:
        for sample in open_dataset(write(damage(CLEAN.encode()))).samples:
            assert sample.load(Use.RGBD).shape == (6, 8)
    except InputError as error:
        assert "manifest" in str(error)

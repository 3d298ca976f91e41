"""The folders that RGB-D tools write, and those that people arrange by hand."""

import numpy as np
import open3d as o3d
import pytest

from rgbd_app.datasets.corrections import Corrections
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.saving import save_manifest
from rgbd_app.datasets.words import PictureKind
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Use
from tests.support.folders import (
    everything,
    made,
    numbers,
    pairs,
    put_color,
    put_depth,
    put_infrared,
    put_text,
)

CAMERA = Pinhole(30, 31, 15.5, 11.5)
MATRIX = "30 0 15.5 0\n0 31 11.5 0\n0 0 1 0\n0 0 0 1\n"
BY_COLUMNS = [30, 0, 0, 0, 31, 0, 15.5, 11.5, 1]
THREE = [(0, 0), (1, 1), (2, 2)]


@pytest.fixture(autouse=True)
def same_after_saving_its_manifest(tmp_path):
    """Every layout here must open through its saved manifest just as it does without."""
    yield
    before = everything(tmp_path)
    save_manifest(tmp_path)
    assert open_dataset(tmp_path).layout == "manifest"
    assert everything(tmp_path) == before


def fill(folder, color, depth, count=3, **how):
    """`color` and `depth` are f-strings of `n`, the frame, and `t`, its time in milliseconds."""
    for n in range(count):
        fields = {"n": n, "t": 100 + 33 * n, "u": 108 + 33 * n}
        put_color(folder / color.format(**fields), n)
        put_depth(folder / depth.format(**fields), n, **how)
    return folder


def first(path, use=Use.RGBD, **options):
    return open_dataset(path, **options).samples[0].load(use)


def told(path, **options):
    return " ".join(open_dataset(path, **options).notes)


@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ("color{n:04}.png", "depth{n:04}.png"),
        ("image/{n:05}.jpg", "depth/{n:05}.png"),
        ("color/{n}.png", "aligned_depth_to_color/{n}.png"),
        ("ColorImages/frame_{n}.png", "depthmaps/{n:06}.png"),
        ("results/frame{n:06}.jpg", "results/depth{n:06}.png"),
        ("seq-01/frame-{n:06}.color.png", "seq-01/frame-{n:06}.depth.png"),
        ("{n}_rgb.heic", "{n}_depth_16bit.tiff"),
        ("{n}.jpg", "{n}.png"),
        ("{n}_c.png", "{n}_d.png"),
        ("{n:04}_0.png", "{n:04}_1.png"),
        ("cam0/{n}.png", "cam1/{n}.png"),
        ("webcam/{n}.png", "depth/{n}.pgm"),
        ("rgb/{n}.png", "range/{n}.npy"),
        ("rgb/left_{n}.png", "depth16/kinect_{n}.png"),
        ("Farbe/{n}.jfif", "Tiefe/{n}.png"),
        ("rgb/{n}.jpg", "depth/{n}.exr"),
        ("a_Color_1700000000{t}.53.raw", "a_Depth_1700000000{u}.21.png"),
        ("a_Color_1700000000{t}.53.png", "a_Depth_1700000000{u}.21.raw"),
        ("rgb/1700000000{t}000000.png", "depth/1700000000{u}000000.png"),
        ("rgb/2024-05-01_10-00-00.{t}.png", "depth/2024-05-01_10-00-00.{u}.png"),
        ("rgb/000000{n}-000000{t}000.jpg", "depth/000001{n}-000000{u}000.png"),
    ],
)
def test_each_colour_gets_its_own_depth_and_nothing_is_left_out(tmp_path, color, depth):
    assert pairs(fill(tmp_path, color, depth)) == THREE
    assert "Left out" not in told(tmp_path)


def test_tum_is_video_paired_by_time_in_its_own_unit(tmp_path):
    fill(tmp_path, "rgb/1700000000.{t}000.png", "depth/1700000000.{u}000.png", 5, units=5)
    (tmp_path / "depth/1700000000.174000.png").rename(tmp_path / "depth/1700000009.000000.png")
    put_text(tmp_path / "rgb.txt", "# timestamp filename\n1700000000.1 rgb/1700000000.100000.png")
    dataset = open_dataset(tmp_path)
    frames = [sample.load(Use.RGBD) for sample in dataset.samples]
    assert list(map(numbers, frames)) == [(0, 0), (1, 1), (2, None), (3, 3), (4, 4)]
    assert [frame.depth_dropped for frame in frames] == [False, False, True, False, False]
    assert dataset.is_video
    assert "Left out 1 file (depth/1700000009.000000.png)" in told(tmp_path)


def test_two_cameras_in_one_folder_keep_to_their_own_depth(tmp_path):
    for number, (camera, color, depth) in enumerate([("a", 100, 105), ("b", 104, 99)]):
        put_color(tmp_path / f"{camera}_Color_1700000000{color:03}.5.png", number)
        put_depth(tmp_path / f"{camera}_Depth_1700000000{depth:03}.5.png", number)
    assert pairs(tmp_path) == [(0, 0), (1, 1)]


def test_millimetres_in_tums_layout_stay_millimetres(tmp_path):
    assert (
        pairs(fill(tmp_path, "rgb/1700000000.{t}000.png", "depth/1700000000.{u}000.png")) == THREE
    )
    assert "--depth-scale 0.2" in told(tmp_path)


def test_listed_times_overrule_the_names(tmp_path):
    fill(tmp_path, "rgb/{n}.png", "depth/{n}.png", 2, units=5)
    put_text(
        tmp_path / "associations.txt",
        "0.0 rgb/0.png 0.01 depth/1.png\n0.1 rgb/1.png 0.11 depth/0.png",
    )
    assert pairs(tmp_path) == [(0, 1), (1, 0)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("camera_intrinsic.json", {"width": 32, "height": 24, "intrinsic_matrix": BY_COLUMNS}),
        ("metadata.json", {"w": 64, "h": 48, "K": [60, 0, 0, 0, 62, 0, 31.5, 23.5, 1]}),
        ("calib.json", {"color": {"fx": 30, "fy": 31, "ppx": 15.5, "ppy": 11.5}}),
        ("intrinsic/intrinsic_color.txt", MATRIX),
        ("cam_K.txt", "30,0,15.5\n0,31,11.5\n0,0,1"),
        ("intrinsics.txt", "30 31 15.5 11.5"),
        ("camera.csv", "fx,fy,cx,cy\r\n30,31,15.5,11.5\r\n"),
        ("scene.txt", "fx_color = 30\nfy_color = 31\ncx_color = 15.5\ncy_color = 11.5"),
        (
            "camera.yaml",
            "camera_matrix:\n  rows: 3\n  data: [30., 0., 15.5, 0., 31., 11.5, 0, 0, 1]",
        ),
    ],
)
def test_intrinsics_are_found_beside_the_frames(tmp_path, name, content):
    put_text(fill(tmp_path, "color/{n}.jpg", "depth/{n}.png") / name, content)
    assert first(tmp_path).camera == first(tmp_path / "color/1.jpg").camera == CAMERA
    assert not told(tmp_path)


def test_each_person_has_their_own_intrinsics_and_unit(tmp_path):
    for name, focal, scale in (("Ann", 40, 1000), ("Bo", 50, 4000)):
        fill(tmp_path / name, "color/{n}.jpg", "depth/{n}.png", 1, units=scale / 1000)
        camera = {"fx": focal, "fy": focal, "cx": 16, "cy": 12, "depth_scale": scale}
        put_text(tmp_path / name / "intrinsic.json", camera)
    assert pairs(tmp_path) == [(0, 0)] * 2
    assert [s.load(Use.RGBD).camera.fx for s in open_dataset(tmp_path).samples] == [40, 50]


def test_intrinsics_of_another_size_are_reported_and_not_used(tmp_path):
    put_text(fill(tmp_path, "color/{n}.jpg", "depth/{n}.png") / "intrinsics.txt", "525 525 319 239")
    assert first(tmp_path).camera is None
    assert "(intrinsics.txt): those intrinsics are for pictures of another size" in told(tmp_path)


def test_intrinsics_that_cannot_be_read_are_reported(tmp_path):
    camera = {"fx": "n/a", "fy": 31, "cx": 15.5, "cy": 11.5, "depth_scale": 1000}
    put_text(fill(tmp_path, "color/{n}.jpg", "depth/{n}.png") / "intrinsics.json", camera)
    assert "(intrinsics.json): it does not give fx" in told(tmp_path)


@pytest.mark.parametrize(
    "other", ["confidence/0.png", "depth/0_depth_conf.png", "labels/0.png", "depth_colormap/0.jpg"]
)
def test_a_map_of_something_else_is_not_taken_for_colour(tmp_path, other):
    put_depth(tmp_path / "depth/0.png")
    put_color(tmp_path / other)
    assert pairs(tmp_path) == [(None, 0)]
    assert other in told(tmp_path)


def test_a_photograph_may_have_the_word_depth_in_its_title(tmp_path):
    put_color(tmp_path / "Ann/shallow depth of field.jpg")
    assert pairs(tmp_path) == [(0, None)]


def test_scannets_smaller_depth_is_scaled_and_alone_has_its_own_camera(tmp_path):
    fill(tmp_path, "color/{n}.jpg", "depth/{n}.png", size=(16, 12))
    put_text(tmp_path / "intrinsic/intrinsic_color.txt", MATRIX)
    put_text(tmp_path / "intrinsic/intrinsic_depth.txt", "15 0 7.5\n0 15.5 5.5\n0 0 1")
    put_text(tmp_path / "pose/0.txt", "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1")
    assert pairs(tmp_path) == THREE
    assert first(tmp_path).camera == CAMERA
    assert first(tmp_path).depth_mm.min() == 800
    assert first(tmp_path, Use.DEPTH).camera == Pinhole(15, 15.5, 7.5, 5.5)
    assert "pose/0.txt" in told(tmp_path)


def test_record3d_plays_at_its_rate(tmp_path):
    fill(tmp_path, "rgb/{n}.jpg", "depth/{n}.exr", size=(16, 12))
    put_text(
        tmp_path / "metadata.json",
        {"poses": [[0, 0, 0, 1, 0, 0, 0]] * 3, "dw": 16, "dh": 12}
        | {"w": 32, "h": 24, "K": BY_COLUMNS, "fps": 60},
    )
    dataset = open_dataset(tmp_path)
    assert dataset.is_video
    assert dataset.samples[2].timestamp == pytest.approx(1 / 30)
    assert first(tmp_path).camera == CAMERA


def test_a_viewer_snapshot_is_read_from_its_raw_and_fitted_by_its_metadata(tmp_path):
    fill(tmp_path, "a_Color.png", "a_Depth.raw", 1, size=(40, 20))
    put_color(tmp_path / "a_Depth.png", size=(40, 20))
    details = "Frame Info: \nType,{}\nFormat,{}\nResolution x,{}\nResolution y,{}\n\nIntrinsic:,\n"
    details += "Fx,{}\nFy,{}\nPPx,{}\nPPy,{}\nDistorsion,Brown Conrady\n"
    put_text(
        tmp_path / "a_Depth_metadata.csv", details.format("Depth", "Z16", 40, 20, 60, 62, 19.5, 9.5)
    )
    put_text(
        tmp_path / "a_Color_metadata.csv",
        details.format("Color", "RGB8", 32, 24, 30, 31, 15.5, 11.5),
    )
    frame = first(tmp_path)
    assert (frame.camera, np.count_nonzero(frame.depth_mm)) == (CAMERA, 20 * 10)
    assert first(tmp_path / "a_Depth.png").use is Use.RGBD
    assert "Left out 1 file (a_Depth.png)" in told(tmp_path)


@pytest.mark.parametrize(
    "infrared", ["ir/{}.png", "Infrared/{}.tif", "{}_IR.png", "infra1/{}.png", "Nir/{}.png"]
)
def test_infrared_joins_its_frame(tmp_path, infrared):
    fill(tmp_path, "rgb/{n}.png", "depth/{n}.png")
    for n in range(3):
        put_infrared(tmp_path / infrared.format(n), n)
    frames = [sample.load(Use.RGBD) for sample in open_dataset(tmp_path).samples]
    assert [(*numbers(f), f.infrared[0, 0]) for f in frames] == [(n, n, 3000 + n) for n in range(3)]


def test_nir_before_a_word_that_is_no_name_means_infrared(tmp_path):
    put_color(tmp_path / "Ann/portrait.jpg")
    put_infrared(tmp_path / "Ann/nir_left_1.png")
    assert first(tmp_path).infrared is not None


def test_each_persons_folder_may_name_its_pairs_in_its_own_way(tmp_path):
    fill(tmp_path / "Ann", "{n}_rgb.png", "{n}_depth.png")
    fill(tmp_path / "Bo", "left_{n}.png", "kinect_{n}_depth.png")
    assert pairs(tmp_path) == THREE * 2


def test_infrared_off_the_colours_pixels_is_read_only_when_chosen(tmp_path):
    put_infrared(fill(tmp_path, "rgb/{n}.png", "depth/{n}.png", 1) / "ir/0.png", size=(16, 12))
    assert first(tmp_path).infrared is None
    assert first(tmp_path, Use.IRD).shape == (12, 16)
    assert "--use ir" in told(tmp_path)


@pytest.mark.parametrize("depth", ["depth/scan.png", "depth/0.npz", "x_depth.ply", "other.png"])
def test_depth_that_cannot_be_paired_holds_back_the_colour(tmp_path, depth):
    put_color(tmp_path / "rgb/0.png")
    put_color(tmp_path / "rgb/1.png")
    put_depth(tmp_path / depth) if depth.endswith(".png") else put_text(tmp_path / depth, "?")
    assert depth in open_dataset(tmp_path).refusal
    with pytest.raises(InputError, match="--use rgb"):
        first(tmp_path)
    assert numbers(first(tmp_path, Use.RGB)) == (0, None)


def test_every_file_that_is_not_used_is_reported_once(tmp_path):
    fill(tmp_path, "rgb/{n}.png", "depth/{n}.png")
    put_color(tmp_path / "mask/0.png")
    others = ["clip.mp4", "list.csv", "more.zip", "a.dng", "a.whatever"]
    for name in (*others, "README.md", "Thumbs.db", ".DS_Store"):
        put_text(tmp_path / name, "?")
    notes = told(tmp_path)
    assert [notes.count(name) for name in (*others, "mask/0.png")] == [1] * 6
    assert not any(name in notes for name in ("README", "Thumbs", "DS_Store"))
    assert pairs(tmp_path) == THREE


@pytest.mark.parametrize(
    ("files", "people"),
    [
        ("train/Ann/1 train/Bo/1 val/Ann/2", "Ann Bo Ann"),
        ("rgb/Ann/1 rgb/Bo/1", "Ann Bo"),
        ("Ann/images/1 Bo/images/1", "Ann Bo"),
        ("unzipped/Ann/1 unzipped/Bo/1", "Ann Bo"),
        ("2024-05-01/007/1 session2/008/1", "007 008"),
        ("Ann/monday/1 Ann/tuesday/1", "Ann Ann"),
        ("Ann/1/a Ann/2/a", "Ann Ann"),
        ("Ann/beach/1 Bo/party/1", "Ann Bo"),
        ("s1/1 s2/1", "s1 s2"),
        ("s1/Ann/1 s2/Ann/1", "Ann Ann"),
        ("Ann/1 Happy/1 Iris/1 Nir/1 Test/1 Val/1", "Ann Happy Iris Nir Test Val"),
        ("Ann Bo", "Ann Bo"),
        ("Ann_1 Ann_smile_2 Bo_Li(2)", "Ann Ann Bo_Li"),
        ("Ann1 Ann2 Bo1", "Ann Ann Bo"),
        ("subject_01 subject_02", "subject_01 subject_02"),
        ("IMG_1 IMG_2 DSC0003", "None None None"),
        ("front left smile", "None None None"),
        ("a1 a2", "None None"),
        ("student_2301017 student_2301018", "student_2301017 student_2301018"),
        ("2301017 2301018_1 2301018_2", "2301017 2301018 2301018"),
        ("2023010170 2023010171", "2023010170 2023010171"),
        ("ab_20230101 ab_20230102 cd_20230103", "ab_20230101 ab_20230102 cd_20230103"),
        ("cs_017 cs_018 ee_020", "cs_017 cs_018 ee_020"),
        ("student_1_1 student_1_2 teacher_1", "student_1 student_1 teacher_1"),
        ("s1_1 s1_2 s2_1", "s1 s1 s2"),
        ("Ann_Lee_1 Ann_Lee_2 Ann_Wu_1", "Ann_Lee Ann_Lee Ann_Wu"),
        ("Ann+Lee+(2) Ann+Lee+-+Copy Ann+Lee Ann+Wu", "Ann+Lee Ann+Lee Ann+Lee Ann+Wu"),
        ("Ann+Light Ann+Near", "Ann+Light Ann+Near"),
        ("Ann_Light Ann_Near Bo", "Ann_Light Ann_Near Bo"),
        ("2024-05-01_Bo Ann_2024-05-01 Ann_20240502_101500", "Bo Ann Ann"),
        ("Ann_IMG_4032 Bo_IMG_4033", "Ann Bo"),
        ("李雷_1 李雷_2 韩梅_1", "李雷 李雷 韩梅"),
        ("IMG_0001 IMG_0002", "None None"),
        ("frame_000001 frame_000002", "None None"),
        ("out0001 out0002", "None None"),
        ("00001 00002", "None None"),
        ("P1010001 P1010002", "None None"),
        ("20240501_101500 20240501_101530", "None None"),
        ("IMG-20240501-WA0001 PXL_20240501_101500123", "None None"),
        ("3fa85f64-5717 c9bf9e57-1685", "None None"),
        ("Oslo/Ann Oslo/Bo", "Ann Bo"),
        ("Bo/1 student_1 student_2", "Bo student_1 student_2"),
        ("Team_Ann/1 Team_Bo/1", "Team_Ann Team_Bo"),
        ("Oslo/student_1 Oslo/student_2 Rome/student_3", "student_1 student_2 student_3"),
        ("classA/2301017 classA/2301018 classB/2301019", "2301017 2301018 2301019"),
        ("Ann/beach Ann/party Bo/beach", "Ann Ann Bo"),
        ("Ann/P1010001 Ann/P1010002 Bo/P1010003", "Ann Ann Bo"),
        ("Ann/Ann_0017 Ann/Ann_0018", "Ann Ann"),
        ("Ann/Eyes+Closed Ann/Mouth+Open Bo/Eyes+Closed Bo/Mouth+Open", "Ann Ann Bo Bo"),
        ("Oslo/Zoë_Groß Oslo/Åsa_Öberg Rome/José_Núñez", "Zoë_Groß Åsa_Öberg José_Núñez"),
        ("21bce001 21bce002 CS001 CS002", "21bce001 21bce002 CS001 CS002"),
        ("Ann/CIMG0001 Ann/CIMG0002", "Ann Ann"),
        (
            "User.1.1 User.1.100 User.1.101 User.2.1 User.2.100",
            "User.1 User.1 User.1 User.2 User.2",
        ),
        ("female/Ann/1 female/Bo/1 male/Malek/1", "Ann Bo Malek"),
        ("Ann_photo_2301017 Ann_photo_2301018", "Ann_photo_2301017 Ann_photo_2301018"),
        ("Ann+(2301017) Ann+(2301018)", "Ann+(2301017) Ann+(2301018)"),
        ("Ann_1 Ann_2301017 Ann_2301018", "Ann Ann_2301017 Ann_2301018"),
        ("Ann_00001 Ann_12000 Bo_frame_12000", "Ann Ann Bo"),
        ("dan_cohen_1 nir_cohen_1 nir_cohen_2", "dan_cohen nir_cohen nir_cohen"),
        ("dan_cohen/1 nir_cohen/1", "dan_cohen nir_cohen"),
        ("nir_ann_1 nir_bo_1 rgb_ann_1 rgb_bo_1", "ann bo"),
        ("nir_ann_1 nir_bo_1", "ann bo"),
        ("Ann/1 No/1 others/1", "Ann No None"),
        ("smile_images/Ann/1 train_dark/Bo/1", "Ann Bo"),
    ],
)
def test_people_are_named_by_folders_or_files(tmp_path, files, people):
    """A + stands for a space."""
    for file in files.split():
        put_color(tmp_path / f"{file.replace('+', ' ')}.jpg")
    dataset = open_dataset(tmp_path)
    assert [str(s.labels.subject).replace(" ", "+") for s in dataset.samples] == people.split()
    assert not dataset.is_video


@pytest.mark.parametrize(
    ("files", "option"),
    [
        ("Ann_Lee_1 Ann_Wu_1", "--people none"),
        ("Ann_1 Ann_2", "--people files"),
        ("001_01 001_02 002_01", "(001, 002), give --people files"),
        ("Oslo/Ann Oslo/Bo", "--people 1"),
        ("Oslo/Ann Oslo/Bo Rome/Cy", "--people files"),
        ("Oslo/Ann/1 Rome/Bo/1", "--people 2"),
        ("classA/01/1 classB/01/1", "01 in both classA and classB"),
        ("female/s1 female/s2 male/s1", "s1 in both female and male"),
        ("01/1 classB/01/1", "01 in both classB and no group"),
        ("Oslo/female/1 Oslo/male/1 Rome/male/1", "Oslo in both female and male"),
        ("known/01/1 unknown/01/1", "01 in both known and unknown"),
        ("Oslo/student_1 Oslo/student_2 Rome/student_1", "student_1 in both Oslo and Rome"),
        ("cs_001 cs_002 ee_001", "cs in both cs_001 and cs_002"),
        ("ann_light ann_near bo_wu", "ann in both ann_light and ann_near"),
        ("Li/Li_Na Li/Li_Bo Wu/1", "(Li_Bo, Li_Na), give --people files"),
        ("Ann/Ann_1 Ann/Bo_1 Cy/1", "(Bo), give --people files"),
        ("celeba/000001 celeba/000002", "if celeba holds several people"),
        ("Ann/1 Test/1 Test/2", "if Test holds several people"),
        ("train/Ann/1 test/ann/1", "a different person: ann and Ann"),
        ("ann/1 dev/1", "1 frame names nobody (dev/1.jpg)"),
    ],
)
def test_a_doubt_about_people_names_the_other_reading_and_the_manifest(tmp_path, files, option):
    for file in files.split():
        put_color(tmp_path / f"{file}.jpg")
    assert option in told(tmp_path)
    assert "rgbd-app manifest" in told(tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        "Ann/1 Ann/2 Bo/IMG_0001",
        "Ann+Lee/ann_lee_1 Ann+Lee/ann_lee_2 Bo/Bo_smile",
        "train/Ann/day1/1 train/Bo/day1/1 test/Ann/day2/1",
    ],
)
def test_a_plain_layout_needs_no_note(tmp_path, files):
    for file in files.split():
        put_color(tmp_path / f"{file.replace('+', ' ')}.jpg")
    assert not told(tmp_path)


def test_a_merge_is_noted_even_after_the_user_chose_what_names_the_people(tmp_path):
    for file in ("Oslo/01/cs_001", "Oslo/01/cs_002", "Rome/01/ee_001"):
        put_color(tmp_path / f"{file}.jpg")
    assert "01 in both Oslo and Rome" in told(tmp_path, corrections=Corrections(people=2))
    assert "cs_001 and cs_002" in told(tmp_path, corrections=Corrections(people="files"))


@pytest.mark.parametrize(
    "ids",
    [
        [2301017, 2301018, 2301019],
        [2301010, 2301040, 2301070],
        [2023010170010, 2023010170040, 2023010170070],
        [1700000000000 + n * n * 7 for n in range(12)],
        [1, 2, 3],
    ],
)
def test_numbered_people_are_no_video_even_with_depth_and_a_stated_rate(tmp_path, ids):
    for number in ids:
        fill(tmp_path, f"rgb/student_{number}.png", f"depth/student_{number}.png", 1)
    put_text(tmp_path / "camera.json", {"fps": 30})
    dataset = open_dataset(tmp_path, corrections=Corrections(people="none"))
    assert {(s.timestamp, s.labels.recording) for s in dataset.samples} == {(None, None)}
    assert [s.labels.subject for s in open_dataset(tmp_path).samples] == [
        f"student_{number}" for number in ids
    ]


@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ("Ann/{n}_rgb.png", "Bo/{n}_depth.png"),
        ("rgb/student_2301{n}00.png", "depth/student_2301{n}01.png"),
    ],
)
def test_one_persons_depth_never_joins_anothers_colour(tmp_path, color, depth):
    samples = open_dataset(fill(tmp_path, color, depth)).samples
    assert len(samples) == 6


def test_each_persons_video_is_a_recording_of_its_own(tmp_path):
    for name in ("Ann", "Bo"):
        fill(tmp_path / name, "rgb/1700000000.{t}.png", "depth/1700000000.{u}.png")
    put_color(tmp_path / "Cy/1.jpg")
    dataset = open_dataset(tmp_path)
    assert [s.labels.recording for s in dataset.samples] == [*["Ann"] * 3, *["Bo"] * 3, None]
    assert not dataset.is_video
    assert "--stills" in told(tmp_path)


def test_rs_converts_files_play_with_the_advice_to_open_the_bag(tmp_path):
    time = "1700000000{t}.53002929687500"
    fill(tmp_path, f"_Color_{time}.png", f"_Depth_{time}.raw")
    assert pairs(tmp_path) == THREE
    assert open_dataset(tmp_path).is_video
    assert "open the .bag itself" in told(tmp_path)


def test_a_stills_missing_depth_and_odd_names_are_kept(tmp_path):
    fill(tmp_path / '=Ann, "A";', " {n}_rgb.png", " {n}_depth.png", 4)
    next(tmp_path.glob("*/ 3_depth.png")).unlink()
    samples = open_dataset(tmp_path).samples
    assert [s.load(Use.RGBD).depth_dropped for s in samples] == [False, False, False, True]
    assert samples[0].labels.subject == '=Ann, "A";'


def test_open3d_writes_a_folder_that_opens(tmp_path):
    color = np.full((24, 32, 3), 20, np.uint8)
    for name, pixels in (("color/0.jpg", color), ("depth/0.png", np.full((24, 32), 820, "u2"))):
        o3d.io.write_image(str(made(tmp_path / name)), o3d.geometry.Image(pixels))
    camera = o3d.camera.PinholeCameraIntrinsic(32, 24, 30, 31, 15.5, 11.5)
    o3d.io.write_pinhole_camera_intrinsic(str(tmp_path / "camera_intrinsic.json"), camera)
    assert (pairs(tmp_path), first(tmp_path).camera) == ([(2, 2)], CAMERA)


def test_folders_give_sessions_and_conditions(tmp_path):
    for file in ("Ann/day1/neutral/1.jpg", "Ann/day2/smile/1.jpg"):
        put_color(tmp_path / file)
    (sample,) = open_dataset(tmp_path, session="day2").samples
    assert (sample.labels.subject, sample.labels.condition) == ("Ann", "smile")


def test_corrections_overrule_every_guess(tmp_path):
    for lab in ("Oslo", "Rome"):
        fill(tmp_path / lab / "Ann", "rgb/{n}.png", "ir/{n}.png", 1, units=4)
    assert "--people 2" in told(tmp_path)
    corrections = Corrections(
        people=2, depth_scale=0.25, camera=CAMERA, kinds={"ir/*.png": PictureKind.DEPTH}
    )
    dataset = open_dataset(tmp_path, corrections=corrections)
    assert [sample.labels.subject for sample in dataset.samples] == ["Ann", "Ann"]
    assert pairs(tmp_path, corrections=corrections) == [(0, 0)] * 2
    assert (dataset.samples[0].load(Use.RGBD).camera, dataset.notes) == (CAMERA, ())

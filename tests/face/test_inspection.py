import numpy as np
import open3d
import pytest

from rgbd_app.errors import InputError
from rgbd_app.face.canonical.inspection import export_face, face_mesh, inspect_face
from rgbd_app.imaging.files import read_color, read_depth
from rgbd_app.imaging.pictures import BACKDROP
from rgbd_app.imaging.turntable import draw_turned
from tests.support.galleries import full_disk
from tests.support.heads import draw_head


@pytest.fixture(scope="module")
def relit():
    head = draw_head()
    return inspect_face(head.frame, head.face)[0]


def test_earlier_frames_steady_the_normals(relit):
    now, *earlier = (draw_head(noise_mm=4, seed=seed) for seed in range(8))
    alone, _ = inspect_face(now.frame, now.face)
    steady, frames = inspect_face(now.frame, now.face, [head.frame for head in earlier])
    inner = relit.normals[..., 2] * relit.mask > 0.7
    before, after = (abs(each.normals - relit.normals)[inner].mean() for each in (alone, steady))
    assert frames == 8
    assert after < 0.6 * before


def test_the_mesh_is_in_millimetres_and_faces_the_camera(relit, tmp_path):
    export_face(relit, tmp_path / "李雷", "x")
    mesh = open3d.io.read_triangle_mesh(tmp_path / "李雷" / "x.ply")
    points = np.asarray(mesh.vertices)
    nose = points[points[:, 2].argmax()]
    assert nose == pytest.approx((0, -6, -775), abs=4)
    assert 130 < np.ptp(points[:, 0]) < 156
    assert np.asarray(mesh.compute_triangle_normals().triangle_normals)[:, 2].min() > 0
    darkest = points[np.asarray(mesh.vertex_colors)[:, 0].argmin()]
    assert np.hypot(*darkest[:2] - (-20, -55)) < 14  # the mark beside the mouth


def test_points_are_the_vertices_of_the_mesh(relit, tmp_path):
    export_face(relit, tmp_path, "x", as_points=True)
    assert b"element face" not in (tmp_path / "x.ply").read_bytes()
    cloud = open3d.io.read_point_cloud(tmp_path / "x.ply")
    assert np.allclose(cloud.points, face_mesh(relit).points_mm)
    assert np.allclose(np.asarray(cloud.colors) * 255, face_mesh(relit).colors)
    outwards = np.asarray(cloud.points) - (0, 0, -885)
    assert np.sum(outwards * np.asarray(cloud.normals), axis=1).min() > 0


def test_exported_images_hold_what_is_shown(relit, tmp_path):
    export_face(relit, tmp_path, "x")
    assert np.array_equal(read_color(tmp_path / "x_canonical.png"), relit.picture("canonical"))
    assert abs(read_depth(tmp_path / "x_depth_mm.png") - relit.depth_mm).max() <= 0.5


@pytest.mark.parametrize("as_points", [False, True])
@pytest.mark.parametrize("room_bytes", [1000, 200_000], ids=["for nothing", "for the images"])
def test_a_full_disk_is_reported(relit, tmp_path, room_bytes, as_points):
    with full_disk(room_bytes), pytest.raises(InputError, match="cannot be saved"):
        export_face(relit, tmp_path, "x", as_points=as_points)


@pytest.mark.parametrize(("turn", "towards"), [((40, 0), (0, 1)), ((0, 40), (-1, 0))])
def test_the_turntable_turns_the_nose_right_and_up(relit, turn, towards):
    mesh = face_mesh(relit)
    mesh.colors[mesh.points_mm[:, 2] > -785] = (255, 0, 0)
    picture = draw_turned(mesh, (165, 165), yaw=turn[0], pitch=turn[1])
    nose = np.argwhere((picture == (255, 0, 0)).all(axis=2)).mean(axis=0)
    assert (nose - 82) @ towards > 6
    assert tuple(picture[0, 0]) == BACKDROP

import json
from dataclasses import replace

import numpy as np
import open3d
import pytest

from rgbd_app.errors import InputError
from rgbd_app.face.canonical.export import Export
from rgbd_app.face.canonical.inspection import face_mesh, inspect_face, papers_version
from rgbd_app.imaging.camera import Pinhole, point_map
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.files.depth import read_depth
from tests.support.galleries import full_disk
from tests.support.heads import draw_head
from tests.support.portraits import seen


@pytest.fixture(scope="module")
def canonical():
    return inspect_face(*seen())[0]


def test_earlier_frames_steady_the_measured_normals():
    exact, now, *earlier = draw_head(), *(draw_head(noise_mm=4, seed=seed) for seed in range(8))
    face = replace(now.face, mesh=None)
    truth, alone = (inspect_face(head.frame, face)[0] for head in (exact, now))
    steady, frames = inspect_face(now.frame, face, [head.frame for head in earlier])
    inner = np.s_[150:280, 140:240]
    before, after = (
        abs(each.measured_normals - truth.measured_normals)[inner].mean()
        for each in (alone, steady)
    )
    assert frames == 8
    assert after < 0.6 * before


def test_the_mesh_is_in_millimetres_faces_the_camera_and_has_no_spikes(canonical, tmp_path):
    Export(tmp_path / "李雷").face(canonical, "x")
    mesh = open3d.io.read_triangle_mesh(tmp_path / "李雷" / "x.ply")
    points, triangles = np.asarray(mesh.vertices), np.asarray(mesh.triangles)
    depth = seen().frame.depth_mm
    assert -points[:, 2].max() == pytest.approx(depth[depth > 0].min(), abs=6)
    assert np.asarray(mesh.compute_triangle_normals().triangle_normals)[:, 2].mean() > 0.6
    assert np.ptp(points[triangles], axis=1).max() < 13


def test_points_are_the_vertices_of_the_mesh(canonical, tmp_path):
    Export(tmp_path, as_points=True).face(canonical, "x")
    assert b"element face" not in (tmp_path / "x.ply").read_bytes()
    cloud, mesh = open3d.io.read_point_cloud(tmp_path / "x.ply"), face_mesh(canonical)
    assert np.allclose(cloud.points, mesh.points_mm)
    assert np.allclose(np.asarray(cloud.colors) * 255, mesh.colors)


def test_exported_images_hold_what_is_shown(canonical, tmp_path):
    Export(tmp_path).face(canonical, "x")
    assert np.array_equal(read_color(tmp_path / "x_canonical.png"), canonical.picture("canonical"))
    assert np.array_equal(read_color(tmp_path / "x_frontal.png"), canonical.frontal)
    assert abs(read_depth(tmp_path / "x_depth_mm.png") - canonical.depth_mm).max() <= 0.5


def test_the_exported_intrinsics_put_the_depth_back_where_the_sensor_saw_it(canonical, tmp_path):
    Export(tmp_path, extras=True).face(canonical, "x")
    camera = Pinhole(**json.loads((tmp_path / "x.json").read_text())["intrinsics"])
    points = point_map(np.load(tmp_path / "x_depth_mm.npy"), camera)[170:270, 130:200]
    frame = seen().frame
    x, y = np.rint(frame.camera.project(points)).astype(int).T
    assert np.median(abs(frame.depth_mm[y, x] - points[..., 2].T)) < 1.5


def test_the_whole_head_faces_forwards_with_its_triangles_outwards(canonical, tmp_path):
    Export(tmp_path).head(canonical.head, "x", 64)
    mesh = open3d.io.read_triangle_mesh(tmp_path / "x_head.ply")
    points = np.asarray(mesh.vertices)
    assert points[points[:, 2].argmax()] == pytest.approx((0, 0, 28), abs=12)
    assert np.mean(np.sum((points - (0, 0, -85)) * mesh.vertex_normals, axis=1) > 0) > 0.9


def test_the_papers_version_lies_on_the_same_pixels(canonical):
    face = np.s_[150:280, 110:220]
    pair = papers_version(canonical).pixels[face].ravel(), canonical.color[face].ravel()
    assert np.corrcoef(*pair)[0, 1] > 0.9


@pytest.mark.parametrize("as_points", [False, True])
@pytest.mark.parametrize("room_bytes", [1000, 200_000], ids=["for nothing", "for the images"])
def test_a_full_disk_is_reported(canonical, tmp_path, room_bytes, as_points):
    with full_disk(room_bytes), pytest.raises(InputError, match="cannot be saved"):
        Export(tmp_path, as_points=as_points).face(canonical, "x")

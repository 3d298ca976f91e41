"""Seeing and correcting how a folder was understood, and rotating a source."""

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.imaging.frame import Use
from tests.support.folders import pairs, put_color, put_depth

CONTENTS = "How this source was understood"


def test_a_folder_is_described_corrected_and_rotated(launch, user, tmp_path):
    for lab in ("Oslo", "Rome"):
        put_color(tmp_path / lab / "<b>Ann/rgb/1.png")
        put_depth(tmp_path / lab / "<b>Ann/ir/1.png", units=4)
    (tmp_path / "clip.mp4").touch()
    driver = launch(str(tmp_path))
    driver.click(CONTENTS)
    dialog = user.dialog()
    assert "2 stills, without depth. 2 people: Oslo, Rome" in user.reads(dialog)
    assert "clip.mp4" in user.reads(dialog)
    dialog.people.setCurrentText("Folders at level 2: <b>Ann")
    driver.pick(dialog.kinds["ir/*.png"], "Depth")
    user.type(dialog.depth_unit, "a quarter")
    assert not dialog.ok.isEnabled()
    user.type(dialog.depth_unit, "0,25")
    user.answer("Apply")
    update = user.wait(lambda: (u := driver.session.update) and u.frame.use is Use.RGBD and u)
    assert (update.frame.depth_mm[0, 0], update.delivery.reading.labels.subject) == (800, "<b>Ann")

    user.button(driver.window, "Rotate").choices[90].trigger()
    update = user.wait(lambda: (u := driver.session.update) and u.frame.shape == (32, 24) and u)
    assert update.frame.use is Use.RGBD


def test_unpaired_depth_is_shown_with_the_way_on(launch, user, tmp_path):
    put_color(tmp_path / "rgb/morning.png")
    put_depth(tmp_path / "depth/scan7.png")
    driver = launch(str(tmp_path))
    assert user.wait(lambda: driver.session.update).frame is None
    driver.click(CONTENTS)
    assert "depth/scan7.png" in user.reads(user.dialog())
    user.answer("Use Colour Alone")
    assert user.wait(lambda: driver.session.update.frame).use is Use.RGB


def test_saving_the_manifest_keeps_the_corrections(launch, user, tmp_path):
    folder = tmp_path / "set"
    for lab in ("Oslo", "Rome"):
        put_color(folder / lab / "Ann/rgb/1.png")
        put_depth(folder / lab / "Ann/ir/1.png", units=4)
    driver = launch(str(folder))
    driver.click(CONTENTS)
    dialog = user.dialog()
    dialog.people.setCurrentText("Folders at level 2: Ann")
    driver.pick(dialog.kinds["ir/*.png"], "Depth")
    user.type(dialog.depth_unit, "0.25")
    user.answer("Save Manifest")
    user.wait(lambda: (u := driver.session.update) and u.frame.use is Use.RGBD)
    assert "manifest.csv" in user.reads(user.dialog())
    assert [sample.labels.subject for sample in open_dataset(folder).samples] == ["Ann", "Ann"]
    assert pairs(folder) == [(0, 0)] * 2

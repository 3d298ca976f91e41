import pytest

from rgbd_app import Enroller, Gallery, open_model
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import ModelError
from rgbd_app.gallery.reencoding import recalibrate
from rgbd_app.gallery.transfer import export_gallery, import_gallery
from rgbd_app.imaging.frame import Use


def test_the_models_training_people_are_left_out(data, tmp_path):
    model, gallery = open_model("dense"), Gallery()

    def enrol(manifest, count):
        neutral = {
            s.labels.subject: s for s in open_dataset(manifest).samples if s.labels.is_neutral
        }
        samples = list(neutral.values())[:count]
        Enroller(model, gallery, force=True).enrol_samples(samples, use=Use.RGB)

    enrol(data / "kinect-train", 10)
    export_gallery(gallery, tmp_path / "export")
    import_gallery(imported := Gallery(tmp_path / "imported.db"), tmp_path / "export", model)
    for each in gallery, imported:
        with pytest.raises(ModelError, match="Left out 10 people whom the model was trained on"):
            recalibrate(each, model)
        assert each.calibration(model) is None
    enrol(data / "kinect-dev", 10)
    assert recalibrate(gallery, model).startswith("Recalibrated on 10 people. Left out 10 people")

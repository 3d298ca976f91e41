"""The Model page of the Inspect workspace."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.imaging.frame import Use
from rgbd_app.model.store import open_model
from tests.support.portraits import portrait

LEFT = Qt.MouseButton.LeftButton


def test_a_bar_opens_its_atom_and_a_deleted_person_leaves_the_models_pictures(
    inspect, state, user, enrol, monkeypatch
):
    monkeypatch.setattr("rgbd_app.model.illustration.examples.FEWEST_PEOPLE", 2)
    captures = [enrol(name, person) for person, name in enumerate(["Ann", "Bob", "Cy"])]
    state.set_model(open_model("dense"))
    inspect.show_capture(captures[0])
    bars, page = inspect.codes.bars[1], inspect.model
    user.wait(lambda: bars.code is not None and not state.tasks.running)
    QTest.mouseClick(bars, LEFT, pos=QPoint(round(bars.width() * 10.5 / 50), 20))
    user.wait(lambda: page.visualiser)
    assert page.atoms.isVisible() and page.atoms.title.text().startswith("Depth atom 11,")
    assert "the gallery: 3 faces of 3 people" in page.note.text()

    user.click(page, "Rebuild")
    user.wait(lambda: page.rebuilding.bars[Use.RGB].code is not None)
    page.rebuilding.slider.setValue(0)
    assert not page.rebuilding.bars[Use.RGB].code.any()
    user.click(page, "Coupling")
    assert "of 3 people" in page.coupling.summary.text()
    user.click(page, "Predict")
    assert page.prediction.predicted[Use.DEPTH].image

    user.click(inspect, "Steps")
    state.gallery.delete("Ann")
    state.check_gallery()
    user.wait(lambda: "Ann" not in state.people)
    assert page.visualiser is None and page.prediction.true[Use.RGB].image is None
    user.click(inspect, "Model")
    user.wait(lambda: page.visualiser)
    assert list(page.visualiser.people) == ["Bob", "Cy"]

    ann = Sample(Labels(subject="Ann"), portrait(0).only)
    state.dataset = Dataset("set", "folder", [*state.gallery.samples(), ann])
    state.set_frame(None)
    user.wait(lambda: "the open data set: 3 faces" in page.note.text())
    state.people_left.emit(["Ann"])
    user.wait(lambda: "the open data set: 2 faces" in page.note.text())

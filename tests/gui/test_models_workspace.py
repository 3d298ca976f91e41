import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from rgbd_app import paths
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.capture import Capture, View
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.transfer import export_gallery
from rgbd_app.gui.models.workspace import ModelsWorkspace
from rgbd_app.gui.state.preferences import Preferences
from rgbd_app.gui.widgets import theme
from rgbd_app.imaging.frame import RGBD_USES
from rgbd_app.model import store
from rgbd_app.model.calibration import ScoreStatistics
from rgbd_app.model.file import save_model
from rgbd_app.model.template import PAIRINGS, Pairing
from rgbd_app.recognition.audit import usual_decisions
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.sources.demo import enrolment_captures
from tests.support.embedding import DLIB, SFACE, served
from tests.support.gui import AWKWARD_NAMES

KEY_ENTRY = r'fill: (#\w{6})[^>]*>\s*</g>\s*<g id="text_\d+">\s*<!-- (Same person|Different people)'


@pytest.fixture(scope="module")
def views():
    """Three noisy copies of each demo person, under awkward names."""
    rng, finder, made = np.random.default_rng(0), FaceFinder(), {}
    for name, (_, frame) in zip(AWKWARD_NAMES, dict(enrolment_captures()).items(), strict=False):
        capture = Capture.of(frame, finder.find(frame)[0])
        color = capture.frame.color
        noisy = (color + rng.normal(0, 4, (3, *color.shape))).clip(0, 255).astype(np.uint8)
        made[name] = [View(replace(capture, frame=replace(capture.frame, color=c))) for c in noisy]
    return made


def enrol(gallery, views):
    for name, own in views.items():
        gallery.add(name, own, None)
    return gallery


@pytest.fixture(scope="module")
def dataset(views, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    export_gallery(enrol(Gallery(folder / "gallery.db"), views), folder / "set")
    return folder / "set"


@pytest.fixture
def models(state, show, user):
    state.model = store.open_model()
    workspace = show(ModelsWorkspace(state))
    user.wait(lambda: not state.tasks.running)
    return workspace


def listed(models):
    view, role = models.models.list, Qt.ItemDataRole.AccessibleTextRole
    return [view.item(row).data(role) for row in range(view.count())]


def click_model(models, row):
    view = models.models.list
    spot = view.visualItemRect(view.item(row)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=spot)


def cells(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(column) for column in range(table.columnCount())] for item in items]


def start_training(models, user, dataset):
    models.activateWindow()
    user.wait(models.isActiveWindow)
    QTest.keyClick(models, Qt.Key.Key_2, Qt.KeyboardModifier.AltModifier)
    user.type(models.focusWidget(), str(dataset))
    QTest.keyClick(models.focusWidget(), Qt.Key.Key_Return)


def workers():
    children = psutil.Process().children(recursive=True)
    return [each for each in children if "resource_tracker" not in " ".join(each.cmdline())]


def test_the_overview_shows_the_model_in_use_in_both_themes(models, state):
    assert listed(models) == ["dense, In use", "deep, Not installed", "sface, Not installed"]
    rows = cells(models.overview.dictionaries.table)
    assert rows[1][:3] == ["Depth", *map(str, state.model.depth.dictionary.shape)]
    theme.apply("light")
    assert models.train.plot.total.backgroundBrush().color().name() == theme.LIGHT.panel


def test_thresholds_are_for_the_rate_chosen_in_live(models, state, user):
    statistics = dict.fromkeys(PAIRINGS, ScoreStatistics(0.0, 0.2, 0.5, 0.9))
    Preferences(state.settings).false_accept_rate = 0.001
    state.gallery.set_calibration(state.model, statistics)
    state.check_gallery()
    matcher, first = Matcher(state.model, state.gallery), Pairing(RGBD_USES[0], RGBD_USES[0])
    strict, usual = (usual_decisions(matcher, rate)[first].threshold for rate in (0.001, 0.01))
    assert strict > usual + 0.01
    user.wait(lambda: cells(models.overview.thresholds.table)[0][1] == f"{strict:.3f}")
    assert "0.1% false accepts" in user.reads(models)


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_stopping_training_ends_its_process_and_saves_nothing(models, state, user, dataset, how):
    start_training(models, user, dataset)
    user.wait(lambda: "Reading the data" in user.reads(models) or "%" in user.reads(models.train))
    [worker] = workers()
    worker.suspend()  # as if deep in a computation, where it cannot answer
    if how == "cancel":
        user.click(models.train, "Cancel")
        user.wait(lambda: "Cancelled" in user.reads(models) and not models.train.job.busy)
        assert user.button(models.train, "Train").isEnabled()
    else:
        models.shutdown()
        state.shutdown()
    user.wait(lambda: not worker.is_running())
    assert all(entry.built_in for entry in store.list_models())


def test_a_model_trained_on_the_gallery_is_plotted_used_and_deleted(models, state, user, views):
    enrol(state.gallery, views)
    user.click(models, "Train")
    user.click(models, "The Gallery")
    user.type(models.train.name, "../李雷")
    user.click(models.train, "Train")
    user.click(models, "Use the New Model")
    assert "names nobody" in user.reads(models)  # too few people for thresholds
    user.wait(lambda: "李雷, In use" in listed(models) and not state.tasks.running)
    assert not user.button(models, "Use the New Model")
    total = models.train.plot.total.listDataItems()[0].getOriginalDataset()[1]
    assert list(total) == [terms["total"] for terms in state.model.info["objective"]]
    assert store.open_model().fingerprint == state.model.fingerprint
    assert not state.gallery.unencoded(state.model)

    user.click(models.train, "Train")
    assert "already have a model" in user.reads(user.dialog())
    user.answer("Cancel")
    models.train.atoms.setValue(5)
    user.click(models.train, "Train")
    user.answer("Replace")
    user.wait(lambda: len(state.model.depth.dictionary) == 5 and not state.tasks.running)
    click_model(models, 0)
    user.click(models, "Use This Model")
    user.wait(lambda: "dense, In use" in listed(models))
    click_model(models, len(store.BUILT_IN))
    user.click(models, "Delete this model")
    user.answer("Delete")
    user.wait(lambda: len(listed(models)) == len(store.BUILT_IN))


@pytest.mark.parametrize(
    ("path", "name", "features", "advice"),
    [
        ("", "mine", "dense", "choose its folder"),
        ("faces", "dense", "dense", "choose another"),
        ("faces", "mine", "deep", "press Install"),
        ("/no/<b>such</b>", "mine", "dense", "/no/<b>such</b>; check the path"),
    ],
)
def test_training_that_cannot_work_says_what_to_do(models, user, path, name, features, advice):
    user.type(models.train.name, name)
    models.train.features.setCurrentText(features)
    start_training(models, user, path)
    user.wait(lambda: advice in user.reads(models))


def test_evaluation_plots_each_pairing_and_is_kept(models, state, user, show, dataset, tmp_path):
    user.click(models, "Evaluate")
    page = models.evaluate
    user.click(page, "Choose a folder")
    user.choose(dataset)
    user.click(page, "Evaluate")
    view = page.evaluator.view
    pairings = len(user.wait(lambda: cells(view.figures)))
    assert cells(view.figures)[0][:3] == ["both → both", "dense", "8"]
    user.click(view, "Plots")
    assert (
        len(view.plots.cmc.listDataItems()) == len(view.plots.det.listDataItems()) == pairings > 1
    )
    before = view.plots.scores.listDataItems()[0].xData
    QTest.keyClick(view.result, Qt.Key.Key_Down)
    assert not np.array_equal(view.plots.scores.listDataItems()[0].xData, before)
    colors = {
        each.name(): each.opts["pen"].color().name() for each in view.plots.scores.listDataItems()
    }
    axis = view.plots.scores.getAxis("bottom")
    axis.setRange(-0.2, 0.8)
    theme.apply("light")
    assert axis.autoSIPrefixScale == 1  # a score of 0.5 must not read "500"
    user.click(page, "Save Report…")
    user.choose(tmp_path / "report.html")
    assert user.wait(lambda: state.messages) == ["Saved report.html."]
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(view.figures.headerItem().text(n) in report for n in (0, *range(2, 9)))
    histograms = b64decode(re.findall('base64,([^"]+)', report)[1]).decode()
    assert {name: color for color, name in re.findall(KEY_ENTRY, histograms)} == colors

    later = show(ModelsWorkspace(state))
    user.click(later, "Evaluate")
    assert user.wait(lambda: cells(later.evaluate.evaluator.view.figures)) == cells(view.figures)
    user.click(later, "Delete this run")
    user.answer("Delete")
    user.wait(lambda: "How accurate is" in user.reads(later))
    assert not list(paths.kept_runs().iterdir())


def test_sface_installs_in_one_click(models, state, user, sface_file):
    with served(sface_file):
        user.click(models, "Install")
        user.wait(lambda: not models.models.job.busy)
    assert state.model.recipe.name == "sface"
    user.wait(lambda: "sface, In use" in listed(models))
    assert not user.button(models, "Install")


def test_after_a_failed_download_the_selected_model_installs_from_a_file(
    models, state, user, embedding_file, tmp_path
):
    (other := tmp_path / "other.dat").write_bytes(b"something else")
    click_model(models, store.BUILT_IN.index("deep"))
    with served(other, status=404):
        user.click(models, "Install")
        user.wait(lambda: "install from that file" in user.reads(models))
    user.click(models, "From a File…")
    user.choose(other)
    user.wait(lambda: "is not dlib’s face embedding" in user.reads(models))
    assert not DLIB.is_installed
    user.click(models, "From a File…")
    user.choose(embedding_file)
    user.wait(lambda: state.model.recipe.name == "deep")
    assert not SFACE.is_installed


def test_a_model_file_from_elsewhere_is_used(models, state, user, tmp_path):
    path = tmp_path / "theirs.npz"
    save_model(replace(state.model, name="<b>x</b>", info={}), path)
    user.click(models, "Use a model file")
    user.choose(path)
    user.wait(lambda: "theirs, In use" in listed(models))
    assert not user.button(models, "Delete this model").isEnabled()


def test_a_damaged_model_is_listed_and_explained(models, user):
    path = store.user_model_path("broken")
    path.parent.mkdir()
    path.write_bytes(b"PK")
    models.hide()
    models.show()
    user.wait(lambda: "broken, Cannot be opened" in listed(models))
    click_model(models, len(store.BUILT_IN))
    assert "restore a copy" in user.reads(models)
    assert not user.button(models, "Use This Model").isEnabled()


def test_recalibration_needs_enough_people_and_can_be_reset(models, state, user, views):
    table = models.overview.thresholds.table
    user.click(models, "Recalibrate on the Gallery")
    user.wait(lambda: "enrol more first" in user.reads(models))
    singles = [view for own in views.values() for view in own]
    enrol(state.gallery, {f"person {number}": [view] for number, view in enumerate(singles)})
    state.check_gallery()
    user.wait(lambda: "among 12 captures" in user.reads(models))
    user.wait(lambda: not state.gallery.unencoded(state.model) and not state.tasks.running)
    before = cells(table)
    user.click(models, "Recalibrate on the Gallery")
    user.wait(lambda: "Measured on this gallery" in user.reads(models))
    assert cells(table) != before
    user.click(models, "Reset")
    user.wait(lambda: cells(table) == before)
    assert state.gallery.calibration(state.model) is None

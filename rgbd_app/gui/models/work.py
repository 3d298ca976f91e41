"""Training and evaluation, which the Models workspace runs in a separate process."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError
from rgbd_app.evaluation import runs
from rgbd_app.evaluation.overlap import GALLERY_SET
from rgbd_app.evaluation.protocols import evaluate
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.models.evaluation_form import EvaluationRequest
from rgbd_app.gui.models.training_form import TrainingRequest
from rgbd_app.gui.work.process import TaskProxy
from rgbd_app.model.file import save_model
from rgbd_app.model.training import summary, train, train_on
from rgbd_app.outputs import MODEL


def train_and_save(parent: TaskProxy, request: TrainingRequest) -> tuple[bool, str]:
    """Train and save a model. Return whether it has thresholds, and its summary.

    The terms of the objective are reported to the window at each iteration.
    """
    MODEL.check(request.out)
    parent.progress("Reading the data", 0, 0)
    learn = partial(train_on, [request.data])
    if request.is_gallery:
        learn = partial(train, Gallery(request.data).samples(), training_sets=[GALLERY_SET])
    model = learn(
        request.settings,
        name=request.out.stem,
        progress=parent.progress,
        on_iteration=lambda _, terms: parent.report(terms),
    )
    save_model(model, request.out)
    return bool(model.calibration), summary(model)


def evaluate_and_keep(parent: TaskProxy, request: EvaluationRequest) -> Path:
    """Evaluate the models, and return the path of the kept run."""
    roles = asdict(request.roles)
    done = evaluate(
        request.data,
        *request.models,
        **roles,
        force=request.force,
        blocks=request.blocks,
        progress=parent.progress,
    )
    present = {sample.labels.subject for sample in open_dataset(request.data).samples}
    # A kept run must not name someone who withdrew while it was being evaluated.
    if not present >= runs.people_in(done):
        raise InputError("Someone left the data set during the evaluation; evaluate again.")
    return runs.keep(done)

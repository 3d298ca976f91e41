"""What the Models workspace runs in a process of its own."""

from dataclasses import dataclass
from pathlib import Path

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.evaluation.model_evaluation import identify_with_model
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.results import Evaluation
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.work.process import Parent
from rgbd_app.model.file import save_model
from rgbd_app.model.store import open_model
from rgbd_app.model.training import train

GALLERY_SET = "a gallery"  # in a model's training sets


@dataclass(frozen=True)
class TrainingOrder:
    """`data` is a data set, or with `is_gallery` a gallery file."""

    data: Path
    is_gallery: bool
    features: str
    n_atoms: int | None
    out: Path


def train_and_save(parent: Parent, order: TrainingOrder) -> bool:
    """Reports each iteration's terms of the objective. Returns whether the model has thresholds."""
    parent.progress("Reading the data", 0, 0)
    if order.is_gallery:
        source, samples = GALLERY_SET, Gallery(order.data).samples()
    else:
        dataset = open_dataset(order.data)
        source, samples = dataset.name, list(dataset.samples)
    model = train(
        samples,
        features=order.features,
        name=order.out.stem,
        training_sets=(source,),
        n_atoms=order.n_atoms,
        progress=parent.progress,
        on_iteration=lambda _, terms: parent.report(terms),
    )
    save_model(model, order.out)
    return bool(model.calibration.tails)


def evaluate(parent: Parent, model: Path, data: Path) -> Evaluation:
    options = Options(progress=parent.progress)
    return identify_with_model(open_model(model), open_dataset(data), None, options)

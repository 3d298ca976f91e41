"""The logic of the Models workspace, without a window."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import ModelError, RgbdError
from rgbd_app.evaluation.answers import Answer
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.results import Variant
from rgbd_app.evaluation.trial import Trial
from rgbd_app.gui.models.dictionary_statistics import measure
from rgbd_app.gui.models.evaluation_form import EvaluationRequest, split_blocks
from rgbd_app.gui.models.mistake_list import MistakeList
from rgbd_app.gui.models.model_choices import ModelChoices, read_models
from rgbd_app.gui.models.run_tables import RunTables
from rgbd_app.gui.models.training_form import TrainingForm
from rgbd_app.model.store import open_model
from rgbd_app.model.training_settings import TrainingSettings
from rgbd_app.recognition.outcome import Outcome

FORM = TrainingForm(
    data=Path("faces"),
    is_gallery=False,
    name=" mine ",
    features="dense",
    embedding=Path("unused.onnx"),
    embedding_input="raw",
    n_atoms=0,
    sparsity=0.05,
    coupling=0,
    blocks="",
)
TRIAL = Trial(
    np.array([[0.9, 0.1], [0.1, 0.3], [0.8, 0.2]]),
    [Labels(subject=subject, file=file) for subject, file in zip("ABB", "xyz", strict=True)],
    ["A", "B"],
    answers=[
        Answer(Outcome.NAMED, "A", rank=1),
        Answer(Outcome.NOT_NAMED, rank=1),
        Answer(Outcome.WRONG_NAME, "A", rank=2),
    ],
)


def evaluation_of(results, **options):
    return Evaluation(dataset="faces", protocol="model", results=results, options=options)


def test_statistics_notice_a_doubled_atom():
    found = measure("", np.array([[2.0, 0, 0], [0, 1, 0], [-1, 0, 0]]), 0.1)
    assert found.coherences == pytest.approx([1, 0, 1])
    assert found.rank == 2


def test_a_model_that_lacks_its_embedding_is_offered_and_cannot_be_used():
    dense, deep, sface = listed = read_models()
    choices = ModelChoices(listed, dense.model)
    assert not any(map(choices.can_use, listed)) and not any(map(choices.can_delete, listed))
    assert choices._replace(in_use=None).can_use(dense)
    assert choices.to_install(deep) is deep and choices.to_install(dense) is sface
    assert (choices.row_to_select(sface.entry.path), choices.row_to_select(None)) == (2, 0)


def test_empty_training_settings_are_automatic():
    request = FORM.request()
    assert request.settings == TrainingSettings(features="dense", sparsity=0.05)
    assert request.out.name == "mine.npz"


@pytest.mark.parametrize(
    ("change", "advice"), [({"data": None}, "choose its folder"), ({"name": " "}, "type one")]
)
def test_an_incomplete_training_form_says_what_is_missing(change, advice):
    with pytest.raises(RgbdError, match=advice):
        replace(FORM, **change).request()


def test_a_list_of_blocks_is_split_and_checked():
    assert split_blocks(" , ") is None
    request = EvaluationRequest(Path(), (), blocks=split_blocks("all, detail+outline"))
    assert request.blocks == ("all", "detail+outline") and not request.problem
    assert "nose" in replace(request, blocks=("nose",)).problem


def test_the_figures_are_grouped_by_pairing():
    results = [Identification(model, task, [TRIAL]) for model in "mn" for task in ("a", "b")]
    run = RunTables(evaluation_of(results))
    assert [row[0] + row[1] for row in run.figures.rows] == ["am", "an", "bm", "bn"]
    assert run.figures.caption == "3 stills of 2 people. Nobody was left out."
    assert run.differences.rows and not run.by_frame.rows


def test_false_names_are_listed_first():
    result = Identification("dense", "both → both", [TRIAL])
    mistakes = MistakeList(evaluation_of([result]), result)
    assert [row[-1] for row in mistakes.rows] == ["z", "y"]
    assert mistakes.caption == "2 mistakes among 3 probes"


def test_each_choice_of_blocks_is_explained_with_its_own_model():
    results = [
        Identification(
            f"{name}, blocks {blocks}", "", [TRIAL], variant=Variant(name, {"blocks": blocks})
        )
        for name in ("dense", "gone")
        for blocks in ("all", "code")
    ]
    fingerprint = open_model("dense").fingerprint
    evaluation = evaluation_of(results, fingerprint=f"{fingerprint[:12]} + 000000000000")
    assert MistakeList(evaluation, results[1]).model().fingerprint == fingerprint
    with pytest.raises(ModelError, match="gone has been changed or deleted"):
        MistakeList(evaluation, results[3]).model()

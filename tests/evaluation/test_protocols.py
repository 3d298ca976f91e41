"""Each protocol through the command, on generated folders in the real layouts."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.preprocessing import Normalizer

import rgbd_app
from rgbd_app.cli.main import main
from rgbd_app.datasets.lfw import read_pairs
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.evaluation import compared_methods, pair_matching, tuning
from rgbd_app.evaluation.options import Options
from rgbd_app.face.features import embedding_network
from rgbd_app.learning.catalogue import CLASSIFIERS
from rgbd_app.model.training_set import TrainingSet
from tests.support import trees
from tests.support.embedding import install_test_embedding

pytestmark = pytest.mark.usefixtures("warm")

SAME = ["colour → colour", "depth → depth"]
CROSSED = ["colour → depth", "depth → colour"]
WITHIN_ONLY = "nn", "lmnn", "kissme", "svm", "svm-plus", "itml-plus"
QUICK = "--method", "nn", "--method", "cca", "--features", "lbp"


def tasks(output, method):
    return {each["task"]: each for each in output["results"] if each["method"] == method}


def scores(path):
    with path.open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def test_every_method_runs_and_none_sees_a_tested_person(evaluate, subset, tmp_path, monkeypatch):
    fitted_on, original = [], TrainingSet.of

    def spy(extracted):
        fitted_on.append({each.labels.file.split("/")[0] for each in extracted})
        return original(extracted)

    monkeypatch.setattr(TrainingSet, "of", spy)
    everyone, tested = subset("all", lambda p, v: True), subset("test", lambda p, v: p < 3)
    output = evaluate(tested, "--train", everyone, "--features", "lbp", "--scores", tmp_path / "s")

    assert set.union(*fitted_on) == {f"p{person}" for person in range(3, 9)}
    assert {row["subject"] for row in scores(tmp_path / "s")} == {"p0", "p1", "p2"}
    assert "the same names: 3 people" in output["notes"][-1]
    for name, (label, _) in compared_methods.METHODS.items():
        expected = SAME if name in WITHIN_ONLY else SAME + CROSSED
        assert list(tasks(output, label)) == expected
        assert tasks(output, label)[SAME[0]]["accuracy"]["value"] > 0.6, label


def test_the_full_model_takes_the_settings(evaluate, people):
    words = "--features lbp --splits 1 --blocks code --atoms 4,500 --pairing rgb/depth"
    few, many = evaluate(people, *words.split())["results"]
    assert (few["method"], few["settings"]) == (
        "Full model, atoms 4",
        [{"n_atoms": 4, "blocks": "code"}],
    )
    assert 0 < few["atoms_in_use"] <= 4 and many["settings"][0]["n_atoms"] == 18  # its captures


def test_tuning_holds_out_each_training_person_once(evaluate, people, monkeypatch):
    sides = []

    def spy(training, test, *args, **kwargs):
        sides.append([{e.labels.subject for e in side if e.rgb} for side in (training, test)])
        return original(training, test, *args, **kwargs)

    original = tuning.MethodScorer
    for module in "tuning", "split_runner":
        monkeypatch.setattr(f"rgbd_app.evaluation.{module}.MethodScorer", spy)
    evaluate(people, *QUICK, "--splits", 1)
    *folds, (trained, tested) = sorted(sides, key=lambda side: len(side[0]))
    assert (len(trained), len(tested)) == (6, 3) and trained.isdisjoint(tested)
    assert all(inner.isdisjoint(held) and inner | held == trained for inner, held in folds)
    assert sorted(person for _, held in folds for person in held) == sorted(trained)


def test_infrared_stands_in_for_depth_and_for_colour(evaluate, people, tmp_path):
    with (people / "manifest.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    for index, row in enumerate(rows):
        row["infrared"] = tmp_path / f"{index}.png"
        red = cv2.imread(str(people / row["color"]))[..., 2] / 255
        cv2.imwrite(str(row["infrared"]), (4000 * red**2.2).astype(np.uint16))
    with (manifest := people / "with-infrared.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)

    output = evaluate(manifest, *QUICK, "--splits", 1)
    within, across = tasks(output, "Nearest neighbour"), tasks(output, "CCA")
    assert list(within) == [*SAME, "infrared → infrared"]
    assert within["infrared → infrared"]["accuracy"]["value"] > 0.6
    assert set(across) - {*within, *CROSSED} == {
        f"{gallery} → {probe}"
        for other in ("colour", "depth")
        for gallery, probe in ((other, "infrared"), ("infrared", other))
    }


def test_a_seed_repeats_a_run_to_the_last_digit(evaluate, people, tmp_path):
    def run(seed, splits, *more):
        path = tmp_path / "scores.csv"
        evaluate(people, *QUICK, "--seed", seed, "--splits", splits, "--scores", path, *more)
        return scores(path)

    first = run(3, 1)
    assert run(3, 1, "--no-cache") == first != run(4, 1)
    assert [row for row in run(3, 2) if row["run"] == "0"] == first


def test_eurecom_gives_table_2s_columns_beside_the_papers(evaluate, tmp_path):
    folder = trees.write_eurecom(tmp_path, people=8, states=("Neutral", "Smile"))
    output = evaluate(folder, "--method", "cca")
    assert (output["protocol"], output["options"]["features"]) == ("eurecom", "sift")
    assert list(tasks(output, "CCA")) == SAME + CROSSED
    for result in output["results"]:
        assert (result["probes"], result["failures"]["value"]) == (4, 0)
        assert list(result["by_gallery"]) == ["Neutral", "Smile"]
        mean = np.mean(list(result["by_gallery"].values()))
        assert result["accuracy"]["value"] == pytest.approx(mean)
    published = output["published"]["percent"]["S²CDL"]
    assert [published[task] for task in SAME + CROSSED] == [82.7, 63.2, 40.21, 39.01]
    assert "better than depth alone" in output["notes"][0] and "six points" in output["notes"][1]


def test_texas_gives_the_papers_figures_for_its_features(evaluate, tmp_path):
    output = evaluate(trees.write_texas(tmp_path, people=8), *QUICK)
    assert output["protocol"] == "texas"
    assert [each["probes"] for each in tasks(output, "CCA").values()] == [2, 2, 4, 4]
    assert all(each["failures"]["value"] == 0 for each in output["results"])
    published = output["published"]["percent"]["S²CDL"]
    assert [published[task] for task in SAME + CROSSED] == [98.1, 97.73, 96.23, 97.1]


def test_vap_runs_on_any_manifest(evaluate, people):
    output = evaluate(people, "--protocol", "vap", *QUICK)
    assert [each["probes"] for each in tasks(output, "CCA").values()] == [6] * 4
    assert tasks(output, "Nearest neighbour")[SAME[0]]["accuracy"]["value"] > 0.6
    published = output["published"]["percent"]["S²CDL"]
    assert [published[task] for task in SAME + CROSSED] == [96.08, 71.6, 47.13, 37.69]


def test_yale_b_tests_every_classifier_on_pictures_it_did_not_learn(evaluate, tmp_path):
    folder = trees.write_yale_b(tmp_path / "yale")
    output = evaluate(folder, "--splits", 1, "--scores", tmp_path / "scores.csv")
    assert [each["method"] for each in output["results"]] == [c.label for c in CLASSIFIERS.values()]
    assert "12 training pictures" in output["notes"][0]
    for result in output["results"]:
        assert result["probes"] == 24 - 12 and result["accuracy"]["value"] > 0.6
    assert output["published"]["percent"]["DDL-PC2"] == {"random faces": 95.3}
    evaluate(folder, "--splits", 1, "--scores", tmp_path / "again.csv")
    assert scores(tmp_path / "again.csv") == scores(tmp_path / "scores.csv")


def test_yale_b_refuses_pictures_of_mixed_sizes(refusal, tmp_path):
    odd = sorted(trees.write_yale_b(tmp_path, people=2).glob("*2/*A+000E+00.pgm"))[0]
    cv2.imwrite(str(odd), np.zeros((50, 40), np.uint8))
    assert f"{odd.name} is 40×50" in refusal(tmp_path)


@pytest.fixture(scope="module")
def lfw(tmp_path_factory):
    return trees.write_lfw(tmp_path_factory.mktemp("lfw"), folds=3)


def test_lfw_judges_every_pair_by_each_method_or_by_a_model(evaluate, lfw):
    output = evaluate(lfw)
    assert (output["protocol"], output["options"]["folds"]) == ("lfw", 3)
    methods = [each["method"] for each in output["results"]]
    assert methods == ["Input features", "DDL-PC1, β = 0", "DDL-PC1"]
    for result in output["results"] + evaluate(lfw, "--model", "dense")["results"]:
        assert result["probes"] == 24 and result["eer"]["value"] < 0.4


def test_an_own_method_runs_in_the_protocols_without_depth(lfw, tmp_path):
    for data in lfw, trees.write_yale_b(tmp_path / "yale"):
        (result,) = rgbd_app.evaluate(data, methods={"Mine": Normalizer()}).results
        assert result.method == "Mine" and result.accuracy.value > 0.6


def test_lfw_with_deep_features_starts_from_the_embedding_alone(
    lfw, embedding_file, home, monkeypatch
):
    monkeypatch.setenv("RGBD_APP_HOME", str(home))
    install_test_embedding(embedding_file)
    embedded, reduced = [], []
    embed, fit_pca = embedding_network.infer, pair_matching.fit_pca
    monkeypatch.setattr(embedding_network, "infer", lambda *a: embedded.append(v := embed(*a)) or v)
    monkeypatch.setattr(pair_matching, "fit_pca", lambda *a: reduced.append(a[0]) or fit_pca(*a))
    pairs = [pair for pair in read_pairs(lfw) if pair.fold < 2]
    evaluation = pair_matching.verify_pairs(
        open_dataset(lfw), pairs, Options(methods=[(None, "nn")])
    )
    assert "embedding alone" in evaluation.notes[0]
    assert {*map(tuple, np.vstack(reduced))} == {*map(tuple, np.vstack(embedded))}


def test_lfw_fits_nothing_to_the_fold_that_it_judges(lfw):
    dataset, pairs = open_dataset(lfw), read_pairs(lfw)
    relabelled = [pair._replace(same=not pair.same) if pair.fold == 0 else pair for pair in pairs]
    spoilt = "Made_Up_0/Made_Up_0_0003.jpg"
    samples = [
        replace(each, load=dataset.samples[-1].load) if each.labels.file == spoilt else each
        for each in dataset.samples
    ]
    options = Options(methods=[(None, "ddl-pc1")])
    (before,) = pair_matching.verify_pairs(dataset, pairs, options).results
    changed = replace(dataset, samples=samples)
    (after,) = pair_matching.verify_pairs(changed, relabelled, options).results

    untouched = np.array([pair.fold == 0 and spoilt not in pair for pair in pairs])
    assert after.scores[untouched] == pytest.approx(before.scores[untouched], abs=1e-9)
    assert after.thresholds[untouched] == pytest.approx(before.thresholds[untouched], abs=1e-9)
    assert after.scores[before.folds == 1] != pytest.approx(before.scores[before.folds == 1])


def test_every_method_is_listed(capsys):
    with pytest.raises(SystemExit):
        main(["evaluate", "--list-methods"])
    words = capsys.readouterr().out.replace(",", " ").split()
    assert {*compared_methods.METHODS, *CLASSIFIERS, *pair_matching.METHODS} <= set(words)

from rgbd_app.datasets.opening import open_dataset
from tests.support import command
from tests.support.trees import write_manifest_tree


def recorded(source, folder, *words):
    outcome = command.run("record", source, "--out", folder, *words)
    assert "Ignoring" not in outcome.err
    labels = [sample.labels for sample in open_dataset(folder).samples]
    return [(each.subject, each.session, each.condition) for each in labels]


def test_a_source_without_labels_is_given_them(tmp_path):
    words = "--frames", "1", "--name", "Ann", "--session", "2", "--condition", "=smile"
    assert recorded("demo", tmp_path, *words) == [("Ann", "2", "=smile")]


def test_a_label_that_the_source_has_picks_and_the_other_is_given(tmp_path):
    source = write_manifest_tree(tmp_path / "set", people=1, views=2)
    words = "--session", "2", "--condition", "free"
    assert recorded(source, tmp_path / "out", *words) == [("p0", "2", "free")]
    refused = command.attempt("record", source, "--out", tmp_path / "no", "--condition", "dark")
    assert 'no condition "dark"' in refused.err

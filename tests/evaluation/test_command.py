import shutil

import pytest

from rgbd_app.cli.main import main

pytestmark = pytest.mark.usefixtures("warm")


def test_the_terminal_shows_a_column_for_each_pairing(people, capsys, tmp_path):
    words = "--method nn --method cca --features lbp --splits 1 --report".split()  # noqa: SIM905
    assert main(["evaluate", str(people), *words, str(tmp_path / "new/report.html")]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "people: protocol splits, features lbp, splits 1, seed 0"
    assert lines[2].startswith("Rank-1") and lines[3].count("→") == 5
    assert lines[5].startswith("Nearest neighbour") and lines[5].split()[-2:] == ["–", "–"]
    assert lines[6].startswith("CCA") and lines[6].count("(") == 4
    assert "shrinkage" in (tmp_path / "new/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--method ddl-pc1", "no method 'ddl-pc1'; choose from nn, "),
        ("--model dense --method nn", "does not use --method"),
        ("--model dense --seed 0", "does not use --seed"),
        ("--enrol-session 1", 'no session "1"'),
        ("--enrol-condition free --probe-condition FREE", "The same captures"),
        ("--protocol splits --probe-condition free", "does not use --probe-condition"),
        ("--paper-landmarks --keep", "Leave out --keep"),
        ("--protocol transfer", "add --train"),
        ("--protocol eurecom", "needs sessions s1 and s2"),
        ("--protocol lfw", "pairs.txt"),
        ("--condition neutral", "two captures or more"),
        ("--train {people}", "Everyone in the training data"),
        ("--report {people}", "Cannot write to"),
        ("--report {people}/p0/0_color.png/report.html", "Cannot write to"),
        ("--scores {people}/p0/../manifest.csv", "already uses"),
        ("--scores {people}/out --report {people}/out", "already uses"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(refusal, people, words, cause):
    assert cause in refusal(people, *(word.format(people=people) for word in words.split()))


def test_too_few_training_people_are_refused(refusal, subset):
    tested, training = subset("test", lambda p, v: p < 2), subset("train", lambda p, v: p in (3, 4))
    assert "this split has 2 people" in refusal(tested, "--train", training, "--features", "lbp")


def test_frames_without_a_subject_are_refused(refusal, people):
    assert "with no subject" in refusal(people / "p0" / "0_color.png")


def test_what_the_training_data_leaves_out_is_reported(people, subset, evaluate, tmp_path, warm):
    training = shutil.copytree(people, tmp_path / "training")
    (training / "manifest.csv").write_text(subset("train", lambda p, _: p < 7).read_text())
    tested = subset("test", lambda person, _: person >= 7)
    notes = evaluate(tested, "--train", training, "--method", "nn")["notes"]
    assert any(note.startswith("training: ") for note in notes)

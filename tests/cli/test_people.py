import io
import shutil

from rgbd_app.errors import GalleryError
from rgbd_app.gallery import capture_record
from rgbd_app.gallery.gallery import Gallery
from tests.support.command import attempt, enrolled, refusal, run, still, write_frames
from tests.support.galleries import (
    all_bytes,
    full_disk,
    noise_view,
    public_folder,
    read_only,
    toy_model,
)


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def test_listing_renaming_and_merging(three_enrolled):
    run("people", "rename", "Ada", "李雷")
    run("people", "merge", "007", "Bo")
    assert run("people", "list").out == "Bo\t2 captures\n李雷\t1 capture\n"
    assert run("people", "list", "--json").lines == [
        [{"name": "Bo", "captures": 2}, {"name": "李雷", "captures": 1}]
    ]


def test_deleting_needs_a_yes_and_says_what_it_leaves(three_enrolled, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert "--yes" in refusal("people", "delete", "Ada")
    monkeypatch.setattr("sys.stdin", Keyboard("\ny\n"))
    assert "Nothing was deleted" in refusal("people", "delete", "Ada")
    assert "Recordings, exports" in run("people", "delete", "Ada").out
    run("people", "delete", "Bo", "--yes")
    assert enrolled() == {"007": 1}


def test_nothing_of_a_deleted_person_is_left_in_the_data_folder(home, tmp_path):
    name = "Ada Quillfeather"
    rows = [(who, still(n, view)) for n, who in enumerate((name, "Bo")) for view in (0, 1)]
    manifest = write_frames(tmp_path, rows)
    for command in ("enroll", "identify"):
        run(command, manifest)
    run("evaluate", manifest, "--keep")
    run("evaluate", manifest, "--paper-landmarks")
    record = capture_record.pack(Gallery().capture(Gallery().captures(name)[0].id))
    traces = [name.encode(), *(png[3000:3016] for png in record[1:] if png)]
    assert all(trace in all_bytes(home) for trace in traces)
    assert any(home.glob("cache/**/*.npz")) and any(home.glob("evaluations/*.npz"))
    run("people", "delete", name, "--yes")
    assert not any(trace in all_bytes(home) for trace in traces)
    assert [path.name for path in home.rglob("*") if path.is_file()] == ["gallery.db"]


def test_an_export_recognises_as_well_in_another_gallery(three_enrolled, probes, tmp_path):
    other = ("--gallery", tmp_path / "other.db")
    run("people", "export", tmp_path / "export")
    assert run("people", *other, "import", tmp_path / "export").out == "Imported 3 captures.\n"
    assert enrolled(*other) == enrolled()
    lines = run("identify", probes, "--json", *other).lines
    assert [line["faces"][0]["name"] for line in lines] == ["Ada", "Bo", "007"]
    assert "Nothing new" in run("enroll", tmp_path / "export").out


def test_a_full_disk_is_named_and_loses_nobody(three_enrolled, probes):
    with full_disk(Gallery().path.stat().st_size):
        assert "disk is full" in refusal("enroll", probes)
    assert set(enrolled().values()) == {1}


def test_a_read_only_folder_is_named(three_enrolled, tmp_path):
    run("people", "export", tmp_path)  # imports the code while it can still be read
    with public_folder() as folder:
        gallery = ("--gallery", shutil.copy(Gallery().path, folder))
        with read_only(folder):
            assert "read-only" in refusal("people", "delete", "Ada", "--yes", *gallery)
            assert "you can write to" in refusal("people", "export", folder / "out", *gallery)
        assert len(enrolled(*gallery)) == 3


def test_a_merge_can_be_undone_even_after_another(three_enrolled):
    before = [(each.id, each.name) for each in Gallery().captures()]
    run("people", "merge", "007", "Ada")
    run("people", "merge", "Ada", "Bo")
    assert "was merged into" in refusal("people", "unmerge", "Cy", "Bo")
    run("people", "unmerge", "Ada", "Bo")
    assert enrolled() == {"Ada": 2, "Bo": 1}
    run("people", "unmerge", "007", "Ada")
    assert [(each.id, each.name) for each in Gallery().captures()] == before


def test_only_the_persons_own_kept_runs_go_and_the_command_says_so(home, tmp_path):
    def kept(first):
        people = enumerate(("Al", "Bo"), first)
        rows = [(who, still(n, view)) for n, who in people for view in (0, 1)]
        run("evaluate", manifest := write_frames(tmp_path / str(first), rows), "--keep")
        return manifest, max(home.glob("evaluations/*.npz"))

    (manifest, own), (_, namesakes) = kept(0), kept(2)
    (notes := home / "evaluations/notes.txt").write_text("mine")
    run("enroll", manifest, "--frames", "1")
    run("people", "rename", "Al", "Al")
    Gallery().add("Cy", [noise_view(0)], toy_model())
    run("people", "merge", "Al", "Cy")
    assert own.exists()
    said = run("people", "delete", "Cy", "--yes").out
    assert set(home.glob("evaluations/*")) == {namesakes, notes}
    assert "Removed 1 kept evaluation" in said and said.count("Left 1 kept evaluation") == 2


def test_an_enrolment_that_is_stopped_says_who_went_in(portraits, monkeypatch):
    add = Gallery.add

    def add_one(gallery, *arguments):
        if gallery.people():
            raise GalleryError("The disk is full.")
        return add(gallery, *arguments)

    monkeypatch.setattr(Gallery, "add", add_one)
    outcome = attempt("enroll", portraits)
    (name,) = enrolled()
    assert "disk is full" in outcome.err and f"Enrolled: {name}." in outcome.err

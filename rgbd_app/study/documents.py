"""Finding and erasing a person in the reports, tables and pictures in a study's folder."""

import csv
import html
import io
import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from rgbd_app import outputs
from rgbd_app.array_files import read_arrays
from rgbd_app.atomic import replacing
from rgbd_app.datasets.recordings import PLAN_NAME
from rgbd_app.errors import InputError
from rgbd_app.study.plan import label_key
from rgbd_app.study.study import Study
from rgbd_app.text import file_stem, from_latex_text, from_spreadsheet_cell

_TEXTS = (".csv", ".htm", ".html", ".json", ".jsonl", ".log", ".md", ".tex", ".tsv", ".txt")
_TABLES = (outputs.SCORES, outputs.ANSWERS, outputs.VISITS, outputs.LOG, outputs.PROBES)
_REPORTS = (outputs.REPORT, outputs.TABLE_CSV, outputs.TABLE_TEX)
_NAME_COLUMNS = ("subject", "name", "enrolled", "rival", "best")
_EVALUATION_JSON = outputs.starts_with(rb'\{\s*"version":.*"training_overlap":')
_FACE_JSON = outputs.starts_with(rb'\{\s*"estimated":.*"box":.*"light":')
_INPUT = re.compile(r'"input": "(\w+)"')
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/nrt])+')


def rename_participant(study: Study, old: str, new: str) -> Study:
    """Rename a participant. An old name that files have is kept, so a withdrawal finds them."""
    is_in_files = any(_has_name(study, path, old) for path in _files(study))
    return study.rename(old, new, keeps_old_name=is_in_files)


def erase_outputs(study: Study, name: str, mislabelled_as: Collection[str] = ()) -> None:
    """Erase a person from the files that the app saved in the study.

    Tables lose the person's rows. Reports, arrays and pictures of the person are deleted.
    `mislabelled_as` names other participants whose labels may be on pictures of this person.
    """
    for path in _files(study):
        kind = outputs.kind_of(path)
        if kind in _TABLES:
            _erase_rows(path, name)
        elif isinstance(kind, outputs.ArrayKind):
            if _has_label(path, {name, *mislabelled_as}):
                path.unlink()
        elif (kind in _REPORTS or _is_evaluation_json(path)) and _mentions(_text(path), name):
            path.unlink()
    _erase_pictures(study, {name, *mislabelled_as})


def _erase_pictures(study: Study, names: set[str]) -> None:
    """Delete the faces that `inspect` saved of these people, and the sheets that show them."""
    files = _files(study)
    faces = [face for face in _faces(files) if _is_face_of(face, names)]
    inputs = _inputs(faces)
    for path in files:
        if _is_sheet_of(path, names, faces, inputs):
            path.unlink()
    stems = {face.with_suffix("") for face in faces}
    # A face's JSON file goes last, because a second attempt needs it to find the other files.
    for path in sorted(files, key=lambda each: each.suffix == ".json"):
        is_part = path.suffix in (".json", ".npy", ".pdf", ".ply", ".png")
        if is_part and not stems.isdisjoint(_stems(path)):
            path.unlink(missing_ok=True)


def documents_left(study: Study, *names: str) -> list[Path]:
    """List the files that the user must check and erase after a withdrawal.

    These are files that contain one of the names, and faces and contact sheets from `inspect` whose
    person is unknown.
    """
    files = _files(study)
    naming = [path for path in files if any(_has_name(study, path, name) for name in names)]
    faces = _faces(files)
    known = _inputs(faces)
    others = [*study.names, *(n for each in study.plan.participants for n in each.former_names)]
    sheets = [path for path in files if _has_unknown_face(path, others, known)]
    return sorted({*naming, *sheets, *(face for face in faces if not _is_face_of(face, others))})


def _has_name(study: Study, path: Path, name: str) -> bool:
    """Return whether a file has the name in its path, its text, its labels or its captions."""
    if _mentions(str(path.relative_to(study.folder)), name):
        return True
    if path.suffix.lower() in _TEXTS:
        return _mentions(_text(path), name)
    if isinstance(outputs.kind_of(path), outputs.ArrayKind):
        return _has_label(path, [name])
    return _is_sheet_of(path, [name], [], set())


def _files(study: Study) -> list[Path]:
    """List the study's files, except the plan, the takes and symbolic links."""
    own = {study.folder / PLAN_NAME, study.unfinished, *(take.folder for take in study.takes)}
    others = (path for path in study.folder.rglob("*") if own.isdisjoint([path, *path.parents]))
    return sorted(path for path in others if path.is_file() and not path.is_symlink())


def _is_evaluation_json(path: Path) -> bool:
    return bool(path.stat().st_size and _EVALUATION_JSON(path))


def _has_label(path: Path, names: Collection[str]) -> bool:
    """Return whether an array file holds one of the names. An unreadable one is assumed to."""
    try:
        texts = [array for array in read_arrays(path).values() if array.dtype.kind == "U"]
    except InputError:
        return True
    labels = {label_key(str(text)) for array in texts for text in array.flat}
    return not labels.isdisjoint(map(label_key, names))


def _text(path: Path) -> str:
    """Return a file's text, followed by copies with HTML, JSON, LaTeX and CSV escapes undone."""
    content = path.read_bytes()
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    text = content.decode(encoding, errors="replace")
    from_json = _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    return "\n".join(
        {text, html.unescape(text), from_json, from_latex_text(text), text.replace('""', '"')}
    )


def _mentions(text: str, name: str) -> bool:
    """Return whether the text holds the name, or its spelling in file names, as a whole word.

    For example, Al is not found in "total".
    """
    spellings = "|".join(re.escape(label_key(each)) for each in (name, file_stem(name)))
    folded = label_key.__wrapped__(text)  # the cache is for labels, not for whole files
    return bool(re.search(rf"(?<![^\W_])(?:{spellings})(?![^\W_])", folded))


def _erase_rows(path: Path, name: str) -> None:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
        header, *rows = csv.reader(stream)

    def names(row: list[str]) -> Iterator[str]:
        cells = (cell for column, cell in zip(header, row, strict=False) if column in _NAME_COLUMNS)
        return (label_key(from_spreadsheet_cell(cell)) for cell in cells)

    kept = [row for row in rows if label_key(name) not in names(row)]
    if len(kept) < len(rows):
        text = io.StringIO()
        csv.writer(text).writerows([header, *kept])
        with replacing(path) as output:
            output.write(text.getvalue().encode("utf-8-sig", errors="surrogateescape"))


def _faces(files: list[Path]) -> list[Path]:
    """Return the JSON file of each face that `inspect` or the Inspect page saved."""
    return [p for p in files if p.suffix == ".json" and p.stat().st_size and _FACE_JSON(p)]


def _is_face_of(face: Path, names: Collection[str]) -> bool:
    """Return whether a file name such as 00003_Ann_face1 or Ann_1 may refer to one of `names`."""
    found = re.fullmatch(r"[\d-]+_(.+)_face\d+|(.+)_\d+", face.stem)
    stem = label_key(found[1] or found[2]) if found else None
    return any(label_key(file_stem(name)) == stem for name in names)


def _stems(path: Path) -> Iterator[Path]:
    """Yield each stem that a file may belong to, such as a/b and a/b_c for a/b_c.png."""
    words = path.stem.split("_")
    return (path.parent / "_".join(words[:count]) for count in range(1, len(words) + 1))


def _inputs(faces: list[Path]) -> set[str]:
    """Return the hashes of the pictures that these faces were made from."""
    return {found for face in faces for found in _INPUT.findall(_text(face))}


def _is_sheet_of(path: Path, names: Collection[str], faces: list[Path], inputs: set[str]) -> bool:
    """Return whether a file is a contact sheet that shows one of these people.

    `faces` and `inputs` are theirs. A sheet from version 0.2 does not list its contents, so it is
    assumed to show all the faces in its folder.
    """
    if sheet := outputs.SheetContents.read(path):
        captions = "\n".join(sheet.captions)
        return any(_mentions(captions, n) for n in names) or not inputs.isdisjoint(sheet.inputs)
    is_sheet = re.fullmatch(r"sheet_\d+\.png", path.name)
    return bool(is_sheet) and any(face.parent == path.parent for face in faces)


def _has_unknown_face(path: Path, names: Collection[str], inputs: set[str]) -> bool:
    """Return whether a file is a contact sheet with a face that cannot be traced to a person."""
    sheet = outputs.SheetContents.read(path) or outputs.SheetContents()
    return any(
        source and source not in inputs and not any(_mentions(caption, name) for name in names)
        for caption, source in zip(sheet.captions, sheet.inputs, strict=False)
    )

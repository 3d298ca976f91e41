"""What reports, tables and pictures in a study's folder hold of a person, and erasing it."""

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
from rgbd_app.errors import InputError
from rgbd_app.study.plan import PLAN_NAME, label_key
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


def erase_outputs(study: Study, name: str, misfiled_under: Collection[str] = ()) -> None:
    """Erase the app's reports and arrays that name the person, their table rows and pictures.

    misfiled_under: other participants, whose labels may be on pictures of this person.
    """
    for path in _files(study):
        kind = outputs.kind_of(path)
        if kind in _TABLES:
            _erase_rows(path, name)
        elif isinstance(kind, outputs.ArrayKind):
            if _has_label(path, {name, *misfiled_under}):
                path.unlink()
        elif (kind in _REPORTS or _is_evaluation_json(path)) and _mentions(_text(path), name):
            path.unlink()
    files, pictured = _files(study), {name, *misfiled_under}
    faces = [face for face in _faces(files) if not pictured.isdisjoint(_subjects(face, study))]
    inputs = _inputs(faces)
    for path in files:
        if _shows(path, pictured, faces, inputs):
            path.unlink()
    stems = {face.with_suffix("") for face in faces}
    for path in sorted(files, key=lambda each: each.suffix == ".json"):  # which marks the rest
        is_part = path.suffix in (".json", ".npy", ".pdf", ".ply", ".png")
        if is_part and not stems.isdisjoint(_stems(path)):
            path.unlink(missing_ok=True)


def documents_left(study: Study, name: str) -> list[Path]:
    """Files that hold the name, and `inspect`'s faces and sheets that may be of anyone.

    They are the user's to look at and erase.
    """
    files = _files(study)
    naming = [
        path
        for path in files
        if _mentions(str(path.relative_to(study.folder)), name)
        or (path.suffix.lower() in _TEXTS and _mentions(_text(path), name))
    ]
    faces = _faces(files)
    known = _inputs(faces)
    sheets = [path for path in files if _has_unknown_face(path, study.names, known)]
    return sorted({*naming, *sheets, *(face for face in faces if not _subjects(face, study))})


def _files(study: Study) -> list[Path]:
    """Those that are not the plan, or part of a take. A link's target is not in the study."""
    own = {study.folder / PLAN_NAME, study.unfinished, *(take.folder for take in study.takes)}
    others = (path for path in study.folder.rglob("*") if own.isdisjoint([path, *path.parents]))
    return sorted(path for path in others if path.is_file() and not path.is_symlink())


def _is_evaluation_json(path: Path) -> bool:
    return bool(path.stat().st_size and _EVALUATION_JSON(path))


def _has_label(path: Path, names: Collection[str]) -> bool:
    """One of the app's array files that can no longer be read may hold anyone."""
    try:
        texts = [array for array in read_arrays(path).values() if array.dtype.kind == "U"]
    except InputError:
        return True
    labels = {label_key(str(text)) for array in texts for text in array.flat}
    return not labels.isdisjoint(map(label_key, names))


def _text(path: Path) -> str:
    """The text as it stands, and as a reader of HTML, JSON, LaTeX or CSV would show it."""
    content = path.read_bytes()
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    text = content.decode(encoding, errors="replace")
    from_json = _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    return "\n".join(
        {text, html.unescape(text), from_json, from_latex_text(text), text.replace('""', '"')}
    )


def _mentions(text: str, name: str) -> bool:
    """As a whole word, so that Al is not found in "total". File names spell it as `file_stem`."""
    spellings = "|".join(re.escape(label_key(each)) for each in (name, file_stem(name)))
    folded = label_key.__wrapped__(text)  # the cache is for labels, not for whole files
    return bool(re.search(rf"(?<![^\W_])(?:{spellings})(?![^\W_])", folded))


def _erase_rows(path: Path, name: str) -> None:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
        header, *rows = csv.reader(stream)

    def names(row: list[str]) -> Iterator[str]:
        cells = (cell for column, cell in zip(header, row, strict=False) if column in _NAME_COLUMNS)
        return (label_key(from_spreadsheet_cell(cell)) for cell in cells)

    if len(kept := [row for row in rows if label_key(name) not in names(row)]) < len(rows):
        text = io.StringIO()
        csv.writer(text).writerows([header, *kept])
        with replacing(path) as output:
            output.write(text.getvalue().encode("utf-8-sig", errors="surrogateescape"))


def _faces(files: list[Path]) -> list[Path]:
    """The STEM.json of each face that `inspect` or the Inspect page saved."""
    return [p for p in files if p.suffix == ".json" and p.stat().st_size and _FACE_JSON(p)]


def _subjects(face: Path, study: Study) -> list[str]:
    """Whose name a stem such as 00003_Ann_face1 or Ann_1 bears. Names may share a stem."""
    found = re.fullmatch(r"[\d-]+_(.+)_face\d+|(.+)_\d+", face.stem)
    stem = label_key(found[1] or found[2]) if found else None
    return [name for name in study.names if label_key(file_stem(name)) == stem]


def _stems(path: Path) -> Iterator[Path]:
    """Each stem of which this could be a file, such as a/b and a/b_c for a/b_c.png."""
    words = path.stem.split("_")
    return (path.parent / "_".join(words[:count]) for count in range(1, len(words) + 1))


def _inputs(faces: list[Path]) -> set[str]:
    """The hashes of the pictures that these faces were made from."""
    return {found for face in faces for found in _INPUT.findall(_text(face))}


def _shows(path: Path, names: Collection[str], faces: list[Path], inputs: set[str]) -> bool:
    """Whether it is a sheet with one of these people on it, whose faces and inputs are given.

    A sheet of 0.2 is taken to show all the faces saved beside it.
    """
    if sheet := outputs.SheetContents.read(path):
        captions = "\n".join(sheet.captions)
        return any(_mentions(captions, n) for n in names) or not inputs.isdisjoint(sheet.inputs)
    is_sheet = re.fullmatch(r"sheet_\d+\.png", path.name)
    return bool(is_sheet) and any(face.parent == path.parent for face in faces)


def _has_unknown_face(path: Path, names: Collection[str], inputs: set[str]) -> bool:
    """Whether it is a sheet with a face that neither its caption nor its input accounts for."""
    sheet = outputs.SheetContents.read(path) or outputs.SheetContents()
    return any(
        source and source not in inputs and not any(_mentions(caption, name) for name in names)
        for caption, source in zip(sheet.captions, sheet.inputs, strict=False)
    )

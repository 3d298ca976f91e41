import re
from pathlib import PurePosixPath, PureWindowsPath

from hypothesis import example, given, settings
from hypothesis import strategies as st

from rgbd_app.text import counted, file_stem, from_spreadsheet_cell, spreadsheet_cell

seeded = settings(derandomize=True, database=None, deadline=None)


@seeded
@given(st.text("'=+-@\t;\" ab", max_size=6))
def test_a_cell_is_never_a_formula_and_reads_back(text):
    cell = spreadsheet_cell(text)
    assert not cell.startswith("\t")
    assert not any(part.startswith(tuple("=+-@")) for part in re.split("[;\t]", cell))
    assert from_spreadsheet_cell(cell) == text


@seeded
@given(st.text())
@example("../x")
@example("C:\\x")
@example("NUL")
@example("李" * 300)
def test_a_stem_is_one_ordinary_part_of_a_path(text):
    stem = file_stem(text)
    assert PurePosixPath(stem).parts == PureWindowsPath(stem).parts == (stem,)
    assert stem[0] not in ".-" and stem.upper() != "NUL"
    assert len(stem.encode()) <= 200


def test_a_stem_keeps_letters_of_any_script():
    assert file_stem("李雷 O'Brien") == "李雷_O_Brien"


def test_nouns_agree_with_their_numbers():
    assert counted(1, "capture") == "1 capture"
    assert counted(2000, "person", "people") == "2,000 people"

import zipfile

import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.table import read_table
from rgbd_app.errors import InputError

TEXT = "subject,color\nZoë,a.png\n"
XLS_START = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-16", "utf-16-le"])
def test_another_encoding_is_told_excels_name_for_the_right_one(tmp_path, encoding):
    (tmp_path / "manifest.csv").write_text(TEXT, encoding)
    with pytest.raises(InputError, match='Excel calls "CSV UTF-8"'):
        open_dataset(tmp_path)


def test_an_accent_in_another_encoding_is_not_lost_at_the_very_end(tmp_path):
    (tmp_path / "manifest.csv").write_text("color,subject\na.png,José", "cp1252")
    with pytest.raises(InputError, match="CSV UTF-8"):
        open_dataset(tmp_path)


@pytest.mark.parametrize("suffix", [".xlsx", ".XLS", ".ods", ".csv"])
@pytest.mark.parametrize("is_zip", [True, False])
def test_a_workbook_under_any_name_is_told_to_be_saved_as_csv(tmp_path, suffix, is_zip):
    path = tmp_path / f"people{suffix}"
    if is_zip:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
            book.writestr("content.xml", TEXT)
    else:
        path.write_bytes(XLS_START)
    with pytest.raises(InputError, match=r'is a workbook.*"CSV UTF-8"'):
        open_dataset(path)


def test_a_header_may_be_row_50_and_a_later_one_is_told_the_limit(tmp_path):
    path = tmp_path / "manifest.csv"
    path.write_text("A remark\n" * 49 + TEXT, "utf-8")
    assert read_table(path, ["color"]).columns == ["subject", "color"]
    path.write_text("A remark\n" * 50 + TEXT, "utf-8")
    with pytest.raises(InputError, match="in its first 50 rows; put a header row"):
        read_table(path, ["color"])

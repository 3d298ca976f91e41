import pytest

from rgbd_app.errors import InputError
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.names import clean_name, shown, spellings
from rgbd_app.gallery.transfer import export_gallery, import_gallery
from tests.support.galleries import noise_view, toy_model


@pytest.mark.parametrize(
    "name", ["\u200b", "\u3164", "\u0301", "A\u202enn", "A\u2028B", "\u200d \u2800"]
)
def test_a_name_that_hides_something_is_refused(name):
    with pytest.raises(InputError, match=r"seen|visible"):
        clean_name(name)


@pytest.mark.parametrize(
    "name", ["Ann Li\u200b", "\ufeffAnn\xa0Li", "An\u200dn Li", "\u202aAnn Li\u202c"]
)
def test_names_that_look_the_same_are_the_same(name):
    assert clean_name(name) == "Ann Li"


@pytest.mark.parametrize("name", ["علی\u200cرضا", "👩\u200d🔬", "李雷", "007"])
def test_joiners_that_spell_a_name_stay(name):
    assert clean_name(name) == name


def test_stored_names_that_would_be_refused_now_still_import_rename_and_go(tmp_path):
    names, gallery, model = ["Ann", "Ann\u200b", "\u200b", "a;=1+1"], Gallery(), toy_model()
    for seed, name in enumerate(names):
        gallery.add(name, [noise_view(seed)], model)
    export_gallery(gallery, tmp_path / "export")
    assert '\n"a;\'=1+1",' in (tmp_path / "export/manifest.csv").read_text("utf-8")
    other = Gallery(tmp_path / "other.db")
    import_gallery(other, tmp_path / "export", model)
    assert {person.name for person in other.people()} == set(names)
    other.rename("Ann\u200b", "Bo")
    other.delete(shown("\u200b"))
    assert [person.name for person in other.people()] == ["a;=1+1", "Ann", "Bo"]


def test_a_hidden_character_is_spelled_out_in_a_way_that_finds_the_name_again():
    assert shown("A\u202enn") == "A<U+202E>nn"
    assert "A\u202enn" in spellings("A<U+202E>nn")

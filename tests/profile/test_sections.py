import pytest

import pullweight as pw
from pullweight.profile import load_profile, profile_keys
from tests.support import profile_for, random_rows


def test_a_stored_profile_comes_back_equal():
    for name in ("lol", "blitz"):
        assert load_profile(profile_keys(load_profile(name))) == load_profile(name)


def test_a_section_is_read_whatever_its_case_and_spacing():
    typed = profile_for("a", Sheep={"Max Divisor": 1.5, "Terms": {"bonus": "b / 100"}})
    assert load_profile(typed) == load_profile(
        profile_for("a", sheep={"max_divisor": 1.5, "terms": {"bonus": "b / 100"}})
    )


@pytest.mark.parametrize(
    ("section", "message"),
    [({"shep": {"win": 0}}, r"\[shep\].*'sheep'"), ({"sheep": {"wins": 0}}, r"`sheep.wins`.*'win'")],
)
def test_a_misspelt_section_or_key_is_named(section, message):
    with pytest.raises(pw.ProfileError, match=message):
        pw.fit(random_rows(), "sheep", profile=profile_for("a", **section))


def test_an_optional_column_may_be_absent():
    profile = profile_for("a", "z")
    with pytest.raises(pw.InputError, match="'z'"):
        pw.read(random_rows(), profile=profile)
    assert pw.read(random_rows(), profile=profile | {"optional": ["Z"]}).frame["stat:z"].count() == 0

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError
from morphoscope.stage.settings import Settings, link_of


def restored(link):
    settings = Settings()
    settings.restore(link)
    return settings


def test_a_link_names_defaults_and_so_outlives_them():
    first = Settings()
    first.integer("rank", 3, 1, 16)
    first.option("data", "lights", ["lights", "yaleb"])
    assert link_of(first.all()) == "v=1&rank=3&data=lights"
    later = restored(link_of(first.all()))
    assert later.integer("rank", 8, 1, 16) == 3
    assert later.option("data", "yaleb", ["lights", "yaleb"]) == "lights"


@given(st.lists(st.floats(-1e5, 1e5), min_size=1, max_size=5))
def test_the_screen_uses_exactly_what_the_link_holds(numbers):
    settings = Settings()
    settings["point"] = numbers
    assert settings.numbers("point", numbers) == restored(link_of(settings.all())).numbers(
        "point", [0] * len(numbers)
    )


@pytest.mark.parametrize("text", ["", "many", "99", "nan", "inf", "1_2", "<b>"])
def test_a_damaged_value_is_named_once_and_the_rest_is_restored(text):
    settings = restored(f"v=1&blend={text}&person=4")
    assert [settings.number("blend", 0.5, 0, 1) for _ in range(2)] == [0.5, 0.5]
    assert settings.integer("person", 0, 0, 9) == 4
    assert len(settings.complaints) == 1 and "blend=" in settings.complaints[0]


def test_a_number_rounded_past_a_bound_is_the_bound():
    settings = Settings()
    settings.restore("mass=-1e-6")
    assert settings.number("mass", 1, 0, 5) == 0 and not settings.complaints


def test_a_newer_link_is_refused_whole():
    with pytest.raises(InputError, match="version '2'"):
        restored("v=2&rank=3")

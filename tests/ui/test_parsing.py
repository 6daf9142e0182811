from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QLocale

from covidnet_gui.domain.triage import ValidRange
from covidnet_gui.messages.translation import set_language
from covidnet_gui.ui import parsing

VALID_RANGE = ValidRange(25, 45)
EARLIEST, LATEST = date(1900, 1, 1), date(2030, 1, 1)


@pytest.fixture
def french_locale():
    set_language("fr")
    QLocale.setDefault(QLocale("fr"))
    yield
    set_language("en")
    QLocale.setDefault(QLocale.system())


@given(st.integers(250, 450), st.sampled_from(".,"))
def test_either_decimal_sign_is_accepted(tenths, sign):
    assert parsing.parse_number(f" {tenths // 10}{sign}{tenths % 10} ", VALID_RANGE) == tenths / 10


@pytest.mark.parametrize("text", ["", "nan", "3e1", "-30", "3_0", "30,5,1", "46", "9" * 400])
def test_invalid_number_is_rejected_with_the_range(text):
    with pytest.raises(ValueError, match="from 25 to 45"):
        parsing.parse_number(text, VALID_RANGE)


@pytest.mark.parametrize("text", ["38°", "38 °C", "38℃", "38ºc", "38. C"])
def test_unit_may_follow_the_number(text):
    assert parsing.parse_number(text, VALID_RANGE, units=["°C", "ºC", "C"]) == 38


@pytest.mark.parametrize("text", ["38F", "38°F", "38°5", "38 5", "C38"])
def test_other_text_after_the_number_is_rejected(text):
    with pytest.raises(ValueError, match="from 25 to 45"):
        parsing.parse_number(text, VALID_RANGE, units=["°C", "C"])


@given(st.text(max_size=16) | st.from_regex(r"\d{1,12}[/.-]\d{1,3}[/.-]\d{1,4}", fullmatch=True))
def test_any_text_gives_a_value_in_range_or_a_value_error(text):
    with suppress(ValueError):
        assert VALID_RANGE.contains(parsing.parse_number(text, VALID_RANGE))
    with suppress(ValueError):
        assert EARLIEST <= parsing.parse_date(text, EARLIEST, LATEST) <= LATEST


@given(st.dates(EARLIEST, LATEST))
def test_formatted_date_parses_back(day):
    assert parsing.parse_date(parsing.format_editable_date(day), EARLIEST, LATEST) == day


def test_french_dates_and_numbers(french_locale):
    assert parsing.parse_date("3.4.1990", EARLIEST, LATEST) == date(1990, 4, 3)
    assert parsing.format_editable_date(date(1990, 4, 3)) == "03/04/1990"
    assert parsing.format_editable_number(38.5) == "38,5"
    with pytest.raises(ValueError, match="31/12/1990"):
        parsing.parse_date("3/4/90", EARLIEST, LATEST)

from datetime import date, time
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import get_decimal_symbol, get_group_symbol
from hypothesis import given, settings
from hypothesis import strategies as st

from docproc.extraction.currency_signs import signs_in
from docproc.extraction.dates import date_readings, order_shown_by, parse_time
from docproc.extraction.numbers import decimal_mark_of, parse_number

LOCALES = ["en_US", "en_GB", "en_IN", "de_DE", "de_CH", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_PT", "pl_PL", "cs_CZ"]
LOCALES += ["hr_HR", "sv_SE", "da_DK", "fi_FI", "hu_HU"]
seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.290,00 €", "1290.00"),
        ("$1,290.00", "1290.00"),
        ("1 234 567,89", "1234567.89"),
        ("CHF 1’234.50", "1234.50"),
        ("₹12,34,567.00", "1234567.00"),
        ("RM12.50", "12.50"),
        ("Rp.60.000", "60000"),
        ("12, 50", "12.50"),
        ("12 50", "12.50"),
        ("12,-", "12"),
        (".50", "0.50"),
        ("0.125", "0.125"),
        ("-$5.00", "-5.00"),
        ("€ -5,00", "-5.00"),
        ("5,00-", "-5.00"),
        ("(5.00)", "-5.00"),
        ("5.00 CR", "-5.00"),
        ("-----5.00", "5.00"),
        ("-0.00", "0.00"),
    ],
)
def test_amounts_as_they_are_printed(text, value):
    assert str(parse_number(text)) == value


@pytest.mark.parametrize("text", ["", "total", "17.03.2026", "1,2,3.00", "1" * 30])
def test_what_is_no_amount(text):
    assert parse_number(text) is None


def test_the_decimal_mark_settles_three_digits():
    assert parse_number("1.234", ".") == Decimal("1.234")
    assert parse_number("1.234", ",") == 1234
    assert decimal_mark_of(["17.03.2026", "12,50", "1.234", "3,00"]) == ","
    assert decimal_mark_of(["1.234"]) is None


@seeded
@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from(LOCALES))
def test_any_amount_in_any_locale(amount, locale):
    marks = str.maketrans({",": get_group_symbol(locale), ".": get_decimal_symbol(locale)})
    assert parse_number(" ".join(f"{amount:,.2f}".translate(marks).split())) == amount


@seeded
@given(st.dates(date(2001, 1, 1), date(2040, 1, 1)), st.sampled_from(LOCALES), st.sampled_from(["medium", "long"]))
def test_any_date_in_any_locale(day, locale, length):
    printed = " ".join(format_date(day, length, locale).split())
    assert day in date_readings(printed, locale[:2]).values()


def test_a_date_has_every_reading_that_is_possible():
    assert date_readings("03/04/2026") == {"DMY": date(2026, 4, 3), "MDY": date(2026, 3, 4)}
    assert date_readings("03.04.2026") == {"DMY": date(2026, 4, 3)}
    assert date_readings("25/12/201820:13") == {"DMY": date(2018, 12, 25)}
    assert date_readings("March 3rd, 2026") == {"YMD": date(2026, 3, 3)}
    assert date_readings("31/02/2026") == {}


def test_a_month_name_depends_on_the_language():
    assert date_readings("5. listopada 2026.", "hr")["YMD"].month == 10
    assert date_readings("5 listopada 2026", "pl")["YMD"].month == 11


def test_other_dates_prove_the_order_unless_they_disagree():
    assert order_shown_by(["03/04/2026", "04/25/2026,", "RE-18/06/04-17"]) == "MDY"
    assert order_shown_by(["25/04/2026", "04/25/2026"]) is None


def test_times():
    assert parse_time("25/12/2018 8:13:39 PM") == time(20, 13, 39)
    assert parse_time("12:05 am") == time(0, 5)
    assert parse_time("99:99") is None


def test_signs():
    assert signs_in("US$12.00") == [("US$", ("USD",))]
    assert signs_in("(RM)") == [("RM", ("MYR",))]
    assert {"USD", "AUD"} < set(signs_in("$")[0][1])
    assert signs_in("Total") == []

import pytest

from tests.extraction.tagged import doubts, draft_of, values

BILL = """
{{vendor_name|Harbour Supplies}}
{{vendor_address|{address}}}
Date    {{issue_date|{date}}}
{other}
Total    {{total|{total}}}
"""


def bill(address="1 Main Street", date="03/04/2026", total="$12.00", other="", **settings):
    return draft_of(BILL.format(address=address, date=date, total=total, other=other), **settings)


@pytest.mark.parametrize(
    ("address", "day", "currency"),
    [
        ("1 Main St, Dayton, OH 45402", "2026-03-04", "USD"),
        ("1 George St, Sydney NSW 2000", "2026-04-03", "AUD"),
        ("1 Queen Street, Auckland, New Zealand", "2026-04-03", "NZD"),
    ],
)
def test_the_vendors_country_settles_the_date_and_the_dollar(address, day, currency):
    draft = bill(address)
    assert (values(draft)["issue_date"], values(draft)["currency"], doubts(draft)) == (day, currency, [])


def test_what_nothing_settles_is_doubted():
    assert doubts(bill()) == ["ambiguous_currency", "ambiguous_date"]


def test_canada_does_not_settle_a_date():
    draft = bill("1 King St, Toronto ON M5H 1A1")
    assert (values(draft)["currency"], doubts(draft)) == ("CAD", ["ambiguous_date"])


def test_another_date_settles_the_order():
    draft = bill(total="USD 12.00", other="Shipped 02/27/2026")
    assert (values(draft)["issue_date"], doubts(draft)) == ("2026-03-04", [])


def test_a_foreign_customer_with_another_order_unsettles_a_date():
    assert doubts(bill("1 Main St, Dayton, OH 45402", other="Leeds LS1 4AP")) == ["ambiguous_date"]


def test_the_settings_count_only_where_the_document_is_silent():
    assert values(bill(country="AU"))["currency"] == "AUD"
    assert values(bill(country="AU"))["issue_date"] == "2026-04-03"
    assert values(bill("1 Main St, Dayton, OH 45402", country="AU", currency="AUD"))["currency"] == "USD"


def test_a_currency_that_is_not_printed_is_the_countrys_on_that_day():
    assert values(bill("Ilica 1, Zagreb, Croatia", "15.03.2021", "12,00"))["currency"] == "HRK"
    assert values(bill("Ilica 1, Zagreb, Croatia", "15.03.2024", "12,00"))["currency"] == "EUR"
    assert "currency" not in values(bill(total="12.00"))


def test_a_code_in_a_description_is_no_currency():
    assert values(bill(total="£12.00", other="PHP development and CAD drawings"))["currency"] == "GBP"


def test_three_digits_are_thousands_only_where_the_currency_has_no_thousandths():
    assert values(bill(date="2026-03-04", total="1.234 €"))["total"] == "1234"
    assert doubts(bill(date="2026-03-04", total="1.234 KWD")) == ["ambiguous_amount"]
    assert doubts(bill(date="2026-03-04", total="1.234 €", other="5.00  6.00  7.00")) == ["ambiguous_amount"]


def test_a_rival_code_in_passing_does_not_decide_the_dollar():
    draft = bill("1 Main St, Dayton, OH 45402", other="Revised CAD drawings")
    assert ("currency" in values(draft), doubts(draft)) == (False, ["ambiguous_currency"])

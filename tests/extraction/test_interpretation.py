import pytest

from tests.extraction.tagged import cells, doubts, draft_of, page_of, values


def test_the_set_that_adds_up_beats_the_likelier_candidate():
    draft = draft_of("""
Net    {subtotal|100.00}
VAT 19%    {tax|19.00}
Total    {total 0.4|119.00}
With last month    {total 0.6|619.00}
""")
    assert values(draft)["total"] == "119.00"
    assert draft.choices["total"].confirmations >= 1


def test_a_printed_total_that_does_not_add_up_is_kept():
    draft = draft_of("Net    {subtotal|1000.00}\nVAT    {tax|190.00}\nTotal    {total|1290.00}")
    assert values(draft) == {"subtotal": "1000.00", "tax": "190.00", "total": "1290.00"}
    assert draft.choices["total"].confirmations == 0


def test_a_second_reading_is_taken_where_it_makes_the_sum_hold():
    text = "Net    {subtotal|100.00}\nVAT    {tax|19.00}\nTotal    {total|118.00}"
    misread = page_of(text)[0].words[-1]
    draft = draft_of(text, second_reading=(type(misread)("119.00", misread.box, 0.9),))
    assert values(draft)["total"] == "119.00"


def test_tax_is_the_sum_of_its_rates():
    draft = draft_of("""
{tax.rate|7%}    {tax.base|100,00}    {tax.amount|7,00}
{tax.rate|19%}    {tax.base|200,00}    {tax.amount|38,00}
Summe    {total|345,00}
""")
    assert (values(draft)["tax"], values(draft)["subtotal"]) == ("45.00", "300.00")
    assert cells(draft.taxes)[1] == {"rate": "19", "base": "200.00", "amount": "38.00"}


def test_equal_halves_of_a_tax_both_count():
    draft = draft_of("""
Taxable    {subtotal|100.00}
CGST {tax.rate|9%}    {tax.amount|9.00}
SGST {tax.rate|9%}    {tax.amount|9.00}
Total    {total|118.00}
""")
    assert values(draft)["tax"] == "18.00"


def test_a_paid_bill_keeps_its_total():
    draft = draft_of("Total    {total|50.00}\nPaid    {paid|50.00}\nBalance due    {amount_due|0.00}")
    assert values(draft) == {"total": "50.00", "amount_due": "0.00"}


def test_lines_go_on_over_wraps_and_page_breaks():
    draft = draft_of(
        """
{line.description|Desk lamp}    {line.quantity|2}    {line.unit_price|5.00}    {line.amount|10.00}
{+line.description|with a green shade}
{line.description|Copy paper}    {line.quantity|1}    {line.unit_price|4.00}    {line.amount|4.00}
""",
        """
{+line.description|500 sheets}
{line.description|Toner}
{line.quantity|3} x {line.unit_price|7.00}    {line.amount|21.00}
""",
    )
    assert [tuple(line.values()) for line in cells(draft.line_items)] == [
        ("Desk lamp with a green shade", "2", "5.00", "10.00"),
        ("Copy paper 500 sheets", "1", "4.00", "4.00"),
        ("Toner", "3", "7.00", "21.00"),
    ]


def test_a_credit_note_is_negative_whatever_is_printed():
    text = """
{{title.credit_note|Credit note}}
{{line.description|Lamp}}    {{line.quantity|2}}    {{line.unit_price|{0}5.00}}    {{line.amount|{0}10.00}}
Net    {{subtotal|{0}10.00}}
VAT    {{tax|{0}2.00}}
Total    {{total|{0}12.00}}
"""
    for sign in ("", "-"):
        draft = draft_of(text.format(sign), kind="credit_note")
        assert values(draft) == {"subtotal": "-10.00", "tax": "-2.00", "total": "-12.00"}
        assert list(cells(draft.line_items)[0].values()) == ["Lamp", "-2", "5.00", "-10.00"]
        assert doubts(draft) == []


def test_a_heading_that_contradicts_the_tagger_is_doubted():
    assert doubts(draft_of("{title.not_payable|Quotation}\nTotal    {total|5.00}")) == ["uncertain_type"]


def test_nothing_is_filed_without_a_heading_that_says_so():
    assert doubts(draft_of("Total    {total|5.00}", kind="not_payable")) == ["uncertain_type"]
    assert doubts(draft_of("{title.not_payable|Quote}\nTotal    {total|5.00}", kind="not_payable")) == []


def test_an_address_is_joined_across_another_column():
    draft = draft_of("""
{vendor_address|12 Mill Lane}                    No. {invoice_number|#A-17}
{+vendor_address|Leeds LS1 4AP}                   Page 1
""")
    assert values(draft)["vendor_address"] == "12 Mill Lane Leeds LS1 4AP"
    assert values(draft)["invoice_number"] == "A-17"


def test_the_legal_name_is_preferred_to_the_logo():
    draft = draft_of("{vendor_name|MARLOW}\n\n{vendor_name 0.9|Marlow Office Supplies Ltd}")
    assert values(draft)["vendor_name"] == "Marlow Office Supplies Ltd"
    assert draft.choices["vendor_name"].rival < 0.01


def test_an_iban_with_the_right_checksum_wins():
    draft = draft_of("{iban|DE89 3704 0044 0532 0130 01}\n\n{iban 0.6|DE89 3704 0044 0532 0130 00}")
    assert values(draft)["iban"] == "DE89370400440532013000"


@pytest.mark.parametrize(
    "printed",
    [
        "{vendor_name|Sold by: North Star Paper Ltd}",
        "North {vendor_name|Star Paper Ltd}",
        "{vendor_name|North} Star {+vendor_name|Paper Ltd}",
        "{vendor_name|North Star Paper Ltd (0310184-X)}",
        "{vendor_name|North Star Paper Ltd trading as Stars}",
        "{vendor_name|North Star Paper Ltd}\n{+vendor_name|Wholesale}",
        "{vendor_name|North Star}\n{+vendor_name|Paper Ltd}",
        "Supplier: {vendor_name|North Star Paper Ltd}",
        "{vendor_name|North Star} Paper Ltd, 4 Quay Street",
        "{vendor_name|North Star Paper Ltd, Quay Street}, Bristol",
        "{vendor_name|North} Star\n{+vendor_name|Paper} Ltd",
    ],
)
def test_a_name_is_whole_and_no_more(printed):
    assert values(draft_of(printed))["vendor_name"] == "North Star Paper Ltd"


def test_a_name_that_may_be_the_customers_has_a_rival():
    assert draft_of("{vendor_name 0.6, customer_name 0.4|North Star Ltd}").choices["vendor_name"].rival > 0.3


def test_an_overlooked_amount_is_taken_only_if_the_sum_bears_it_out():
    text = "Net    {{subtotal|100.00}}\nVAT 19%    {}\nTotal    {{total|119.00}}"
    assert values(draft_of(text.format("19.00")))["tax"] == "19.00"
    assert "tax" not in values(draft_of(text.format("91.00")))


def test_a_caption_is_no_part_of_a_number():
    assert values(draft_of("{invoice_number|Invoice: INV-100}"))["invoice_number"] == "INV-100"
    assert values(draft_of("{invoice_number|INV 100}"))["invoice_number"] == "INV 100"
    assert values(draft_of("Invoice {invoice_number|labour 64}"))["invoice_number"] == "64"


def test_nothing_is_filed_on_the_taggers_word_alone():
    draft = draft_of("{title.not_payable|Project summary}\nTotal    {total|5.00}", kind="not_payable")
    assert doubts(draft) == ["uncertain_type"]


@pytest.mark.parametrize(
    ("other", "is_a_rival"),
    [
        ("{vendor_name 0.95|Orchard Dental Ltd}", True),
        ("{vendor_name 0.6|Orchard}\nAccount holder: Orchard", True),
        ("{vendor_name 0.6|Westland Bank plc}", False),
        ("{vendor_name 0.6|Stars}", False),
    ],
)
def test_a_second_company_or_payee_is_a_rival_but_a_bank_or_a_brand_is_not(other, is_a_rival):
    choice = draft_of(f"{{vendor_name|North Star Paper Ltd}}\n\n\nThank you\n\n\n{other}").choices["vendor_name"]
    assert (choice.candidate.value, choice.rival > 0.5) == ("North Star Paper Ltd", is_a_rival)


def test_a_caption_weighs_for_and_against_a_date():
    draft = draft_of("Delivery date {issue_date 0.9|2026-03-10}\n\n\n\nInvoice date {issue_date 0.7|2026-03-17}")
    assert (values(draft)["issue_date"], draft.choices["issue_date"].rival < 0.1) == ("2026-03-17", True)
    overlooked = draft_of("{issue_date|2026-03-10}\n\n\n\nInvoice date 2026-03-17")
    assert overlooked.choices["issue_date"].rival == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("printed", "number"),
    [
        ("No. {invoice_number|1188} / 2", "1188 / 2"),
        ("No. {invoice_number|721 004} 418", "721 004 418"),
        ("{invoice_number|1/2}\n\n\n\nInvoice no. A-17", "A-17"),
    ],
)
def test_a_number_is_whole_and_no_page_number(printed, number):
    assert values(draft_of(printed))["invoice_number"] == number


def test_more_due_than_the_total_needs_an_earlier_balance():
    text = "Total    {total|27.98}\nTotal payable    51.42"
    assert doubts(draft_of(text)) == ["more_due"]
    assert doubts(draft_of(f"Previous balance    23.44\n{text}")) == []


def test_lines_are_completed_and_thinned_by_their_arithmetic():
    draft = draft_of("""
{line.description|Paper}    7    5    {line.unit_price|20.00}    {line.amount|100.00}
{line.description|VAT summary}    {line.amount|100.00}
Total    {total|100.00}
""")
    assert cells(draft.line_items) == [
        {"description": "Paper", "quantity": "5", "unit_price": "20.00", "amount": "100.00"}
    ]

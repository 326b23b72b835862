import json

import openpyxl
import pytest

from docproc.core.errors import UsageError
from docproc.core.vendors import Vendor, Vendors
from docproc.extraction.known_vendors import with_vendor
from docproc.storage.vendor_list import read_vendor_list
from tests.drafts import field, invoice
from tests.reading.sheets import draw_rows, pdf
from tests.routing.pages import typed
from tests.shell import Shell

IBAN, OTHER_IBAN, TAX_ID = "DE89370400440532013000", "GB29NWBK60161331926819", "DE136695976"
MILLER = Vendor("1001", "Müller, Söhne GmbH", TAX_ID, IBAN, "EUR", "DMY")
KNOWN = Vendors([MILLER, Vendor("1002", "Express Parcels")])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f'id,name,tax_id,iban,currency,date_order\n1001,"Müller, Söhne GmbH",{TAX_ID},{IBAN},EUR,DMY', "utf-8"),
        (
            "Suppliers 2026;;\r\n\r\nSupplier no.;Name ;VAT ID;City;IBAN;Währung;Date format\r\n"
            "1001; Müller, Söhne GmbH;DE 136 695 976;Köln;DE89 3704 0044 0532 0130 00;eur;dd.mm.yyyy\r\n;;;;;;\r\n",
            "cp1252",
        ),
        (
            f"Vendor\tName\tVAT\tIBAN\tCurrency\tDate order\n1001\tMüller, Söhne GmbH\t{TAX_ID}\t{IBAN}\tEUR\tD/M/Y",
            "utf-16",
        ),
    ],
)
def test_a_list_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "vendors.csv").write_text(text, encoding, newline="")
    assert read_vendor_list(tmp_path / "vendors.csv") == [MILLER]


def test_a_workbook_with_a_cover_sheet(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Name"])
    sheet = workbook.create_sheet()
    for row in (["ID", "Vendor name", "Tax ID", "IBAN"], [7, "Acme", 123456789, "n/a"]):
        sheet.append(row)
    workbook.save(tmp_path / "vendors.xlsx")
    assert read_vendor_list(tmp_path / "vendors.xlsx") == [Vendor("7", "Acme", "123456789")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Acme,DE1", "row of headings"),
        ("name,iban\nAcme,DE88370400440532013000", "row 2: the IBAN"),
        ("name,id\nAcme, Inc.,7", "in quotes"),
        ("name,tax id\nAcme,1.23457E+11", "rounded"),
        ("name,currency\nAcme,$", "no code"),
    ],
)
def test_what_is_wrong_with_a_list_is_named(tmp_path, text, message):
    (tmp_path / "vendors.csv").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_vendor_list(tmp_path / "vendors.csv")


@pytest.mark.parametrize(
    ("values", "identity"),
    [
        ({"vendor_name": "MULLER SOHNE"}, "1001"),
        ({"vendor_name": "A Brand", "vendor_tax_id": TAX_ID}, "1001"),
        ({"iban": IBAN}, "1001"),
        ({"vendor_name": "Another Client of its Factor", "iban": IBAN}, None),
        ({"vendor_name": "Müller Söhne", "vendor_tax_id": "DE811569869"}, None),
        ({"vendor_name": "Express Parcels", "vendor_tax_id": TAX_ID}, None),
    ],
)
def test_who_is_recognised(values, identity):
    assert getattr(KNOWN.identify(values), "id", None) == identity


def test_a_reviewed_vendor_that_comes_onto_the_list_takes_its_id():
    both = Vendors([Vendor("v1", "Müller Söhne", date_order="MDY", is_reviewed=True), MILLER])
    match = both.identify({"vendor_name": "Müller Söhne"})
    assert (match.id, match.date_order) == ("1001", "DMY")


def test_a_tax_id_that_fails_its_checksum_identifies_nobody():
    assert Vendors([Vendor("1", "Acme", "DE136695977")]).identify({"vendor_tax_id": "DE136695977"}) is None


def test_a_known_vendor_settles_a_doubtful_name_but_not_a_new_account():
    def read(text="", **fields):
        return with_vendor(invoice(**fields), [typed(text)], KNOWN, 0.9)

    name = read(vendor_name=field("Muller", 0.4), vendor_tax_id=TAX_ID).fields["vendor_name"]
    assert (name.value, name.confidence) == (MILLER.name, 0.99)
    unsure = {"vendor_name": field("Someone Else", 0.4), "vendor_tax_id": TAX_ID}
    assert (
        read(**unsure).fields["vendor_name"].confidence
        < 0.9
        < read(MILLER.name, **unsure).fields["vendor_name"].confidence
    )
    assert [doubt.code for doubt in read(vendor_name=MILLER.name, iban=OTHER_IBAN).doubts] == ["new_iban"]


def test_one_review_settles_a_vendors_dates_and_currency_for_the_next_run(tmp_path):
    docproc = Shell(tmp_path)
    (tmp_path / "inbox").mkdir()

    def arrive(number, day):
        rows = ["Harbour Lane Stationers Ltd", "INVOICE", f"Invoice number {number}", f"Invoice date {day}"]
        rows += ["Copy paper $120.50", "Total due $120.50"]
        (tmp_path / f"inbox/{number}.pdf").write_bytes(pdf(lambda canvas: draw_rows(canvas, rows)))
        docproc("run", "inbox")
        return docproc.json_lines("export")[-1]

    first = arrive(4821, "03/04/2026")
    assert {"ambiguous_date", "ambiguous_currency"} <= {reason["code"] for reason in first["reasons"]}
    edit = {"id": first["id"], "fields": {"issue_date": "2026-03-04", "currency": "CAD"}, "status": "accepted"}
    (tmp_path / "edits.jsonl").write_text(json.dumps(edit))
    assert "Saved 1 correction, 1 accepted" in docproc("review", "--apply", "edits.jsonl").stderr
    second = arrive(4907, "05/06/2026")
    assert [second["fields"][name]["value"] for name in ("issue_date", "currency")] == ["2026-05-06", "CAD"]
    assert not [reason for reason in second["reasons"] if reason["code"].startswith("ambiguous")]
    assert second["vendor_id"] == docproc.json_lines("export")[0]["vendor_id"]

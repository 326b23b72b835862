import json
import os
from io import BytesIO
from pathlib import Path

import pypdfium2
import pytest

import docproc
from docproc.core.einvoice.invoice import parse_einvoice
from docproc.core.errors import UnreadableFileError
from docproc.reading.pdf.attachments import embedded_einvoice
from docproc.training.scoring import field_is_right

CASES = Path(__file__).parents[1] / "cases" / "files"
UBL = (CASES / "e-invoice-ubl.xml").read_text()
CII = """<rsm:CrossIndustryInvoice xmlns:rsm="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100"
xmlns="urn:x">
<rsm:ExchangedDocument><ID>{invoice_number}</ID><TypeCode>{code}</TypeCode>
<IssueDateTime><DateTimeString format="102">{issue_date}</DateTimeString></IssueDateTime></rsm:ExchangedDocument>
<rsm:SupplyChainTradeTransaction>
<ApplicableHeaderTradeAgreement><SellerTradeParty><Name>{vendor_name}</Name></SellerTradeParty>
</ApplicableHeaderTradeAgreement>
<ApplicableHeaderTradeSettlement><InvoiceCurrencyCode>{currency}</InvoiceCurrencyCode>
<SpecifiedTradeSettlementHeaderMonetarySummation><GrandTotalAmount>{total}</GrandTotalAmount>
</SpecifiedTradeSettlementHeaderMonetarySummation></ApplicableHeaderTradeSettlement>
</rsm:SupplyChainTradeTransaction></rsm:CrossIndustryInvoice>"""
AS_PRINTED = {  # on clean.pdf
    "code": "380",
    "vendor_name": "Marlow Office Supplies Ltd",
    "invoice_number": "INV-20417",
    "issue_date": "20260317",
    "currency": "GBP",
    "total": "2140.56",
}


def cii(**changes):
    return CII.format(**AS_PRINTED | changes).encode()


def hybrid(path, xml):
    with pypdfium2.PdfDocument(CASES / "clean.pdf") as pdf:
        pdf.new_attachment("any name").set_data(xml)
        pdf.save(path)
    return path


def test_xml_that_the_page_bears_out_is_booked_and_any_other_is_held(tmp_path):
    changes = [
        {},
        {"total": "2140.65"},
        {"invoice_number": "INV-20471"},
        {"issue_date": "20260416"},  # the due date
        {"currency": "EUR"},
        {"vendor_name": "Another Trader Ltd"},
    ]
    paths = [hybrid(tmp_path / f"{number}.pdf", cii(**change)) for number, change in enumerate(changes)]
    agreeing, *others = docproc.extract(*paths)
    assert (agreeing.status, agreeing.fields["total"].confidence, agreeing.fields["total"].page) == ("accepted", 1, 1)
    for change, record in zip(changes[1:], others, strict=True):
        disputed = [reason.message.split()[0] for reason in record.reasons if reason.code == "einvoice_mismatch"]
        assert (record.status, disputed) == ("review", list(change))


@pytest.mark.parametrize(
    ("changes", "kind", "total", "doubts"),
    [
        ({}, "invoice", "2140.56", []),
        ({"code": "381"}, "credit_note", "-2140.56", []),
        ({"total": "-2140.56"}, "credit_note", "-2140.56", []),
        ({"code": "325"}, "not_payable", "2140.56", []),
        ({"code": "389"}, "invoice", "2140.56", ["uncertain_type"]),
        ({"issue_date": "20261317"}, "invoice", "2140.56", ["einvoice_invalid"]),
    ],
)
def test_types_and_signs(changes, kind, total, doubts):
    invoice = parse_einvoice(cii(**changes))
    assert (invoice.type, invoice.fields["total"], [doubt.code for doubt in invoice.doubts]) == (kind, total, doubts)


@pytest.mark.parametrize(
    "saved",
    [UBL.encode("utf-8-sig"), f"\r\n{UBL}".encode(), UBL.replace("UTF-8", "UTF-16").encode("utf-16")],
    ids=["mark", "blank line", "utf-16"],
)
def test_xml_as_programs_save_it(saved):
    assert parse_einvoice(saved) == parse_einvoice(UBL.encode())


@pytest.mark.parametrize("entity", ['"Harlow"', 'SYSTEM "{file}"'])
def test_no_entity_is_resolved(tmp_path, entity):
    (tmp_path / "private").write_text("private")
    declared = f"?><!DOCTYPE Invoice [<!ENTITY name {entity.format(file=(tmp_path / 'private').as_uri())}>]>"
    with pytest.raises(UnreadableFileError, match="entities"):
        parse_einvoice(UBL.replace("?>", declared).replace("Marlow", "&name;").encode())


def test_a_damaged_attachment_leaves_the_pages_to_be_read():
    file = hybrid(BytesIO(), cii()[:300])
    with pypdfium2.PdfDocument(file.getvalue()) as pdf:
        assert embedded_einvoice(pdf) == b""


@pytest.mark.skipif("DOCPROC_DATA" not in os.environ, reason="needs the public data sets in DOCPROC_DATA")
def test_public_e_invoices_give_their_labels_inside_their_pdf_and_bare(tmp_path):
    folder = Path(os.environ["DOCPROC_DATA"], "invoices")
    truths = [json.loads(line) for line in (folder / "truth.jsonl").read_text("utf-8").splitlines()]
    truths = [truth for truth in truths if truth.get("embedded_xml")]
    for truth in truths:
        with pypdfium2.PdfDocument(folder / truth["file"]) as pdf:
            (tmp_path / truth["file"]).with_suffix(".xml").write_bytes(embedded_einvoice(pdf))
    records = docproc.extract(*(folder / truth["file"] for truth in truths), tmp_path)
    by_name = {Path(record.source).name: record for record in records}
    assert len(records) == 2 * len(truths) == 62

    misses = []
    for truth in truths:
        inside, bare = by_name[truth["file"]], by_name[truth["file"].replace(".pdf", ".xml")]
        is_disputed = "einvoice_mismatch" in [reason.code for reason in inside.reasons]
        if is_disputed and "XML" in truth.get("note", ""):
            continue
        wrong = [name for name in truth["fields"] if not field_is_right(name, inside, truth)]
        other = [name for name, field in bare.fields.items() if field.value != inside.fields[name].value]
        misses += [(truth["file"], name) for name in wrong + other * (not is_disputed)]
        misses += [(truth["file"], inside.reasons)] * (is_disputed and truth.get("status") != ["review"])
    assert misses == []

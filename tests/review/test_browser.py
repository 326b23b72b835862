import json
import shutil
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from tests.review.browser import chromium, review_server
from tests.shell import SAMPLES, Shell
from tests.unfamiliar import haulage_bill

MARKUP = "<img src=x onerror=document.title='run'>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def docproc(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("review"), DOCPROC_MIN_CONFIDENCE="1", DOCPROC_CUSTOM_FIELDS="consignment")
    (inbox := shell.folder / "inbox").mkdir()
    for seed, name in enumerate(["a", "b", "c", f"d {MARKUP}"]):
        (inbox / f"{name}.pdf").write_bytes(haulage_bill(seed)[0])
    shutil.copy(SAMPLES / "invoice-two-pages-nl.pdf", inbox / "two.pdf")
    shell("run", "inbox")
    return shell


@pytest.fixture(scope="module")
def address(docproc):
    with review_server(docproc) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as context:
        yield context


@pytest.fixture
def opened(browser, address):
    errors = []

    def opened(name, person="Kim"):
        page = browser.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        expect(page.locator("#panel[data-id]")).to_be_visible()
        page.fill("#person", person)
        page.locator("#queue li").and_(page.get_by_title(f"inbox/{name}")).click()
        expect(page.locator("#source")).to_contain_text(f"inbox/{name}")
        expect(page.locator(".sheet img").first).to_be_visible()
        return page

    yield opened
    for page in browser.pages:
        page.close()
    assert errors == []


def records(docproc, name):
    return [record for record in docproc.json_lines("export") if record["source"].startswith(f"inbox/{name}")]


def field(page, name):
    return page.locator(f"#fields [name={name}]")


def point_at(page, docproc, name, text):
    """The middles of the first and the last word, on the screen."""
    words = list(_words(json.loads(docproc("ocr", f"inbox/{name}", "--format=json").stdout)))
    start = next(at for at in range(len(words)) if [w["text"] for w in words[at:]][: len(text.split())] == text.split())
    sheet = page.locator(".sheet").bounding_box()
    boxes = words[start]["box"], words[start + len(text.split()) - 1]["box"]
    return [
        (sheet["x"] + sheet["width"] * (x0 + x1) / 2, sheet["y"] + sheet["height"] * (y0 + y1) / 2)
        for x0, y0, x1, y1 in boxes
    ]


def _words(tree):
    if isinstance(tree, dict) and "confidence" in tree:
        yield tree
    elif isinstance(tree, dict | list):
        for each in tree.values() if isinstance(tree, dict) else tree:
            yield from _words(each)


def test_a_document_is_corrected_by_keyboard_and_by_mouse(docproc, opened):
    page, truth = opened("a.pdf"), haulage_bill(0)[1]
    page.keyboard.press("Alt+t")
    page.keyboard.type("invoice")
    expect(field(page, "tax")).to_have_value(truth["tax"])
    field(page, "total").focus()
    page.keyboard.type("1.234")
    page.get_by_role("button", name="1234", exact=True).wait_for()
    page.keyboard.type(",50")
    expect(page.locator("#reasons")).to_contain_text("is not 1234.50")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(truth["total"])
    expect(page.locator("#reasons")).not_to_contain_text("1234.50")

    field(page, "consignment").focus()
    page.mouse.click(*point_at(page, docproc, "a.pdf", truth["consignment"])[0])
    expect(field(page, "consignment")).to_have_value(truth["consignment"])
    field(page, "vendor_name").focus()
    start, end = point_at(page, docproc, "a.pdf", truth["customer_name"])
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()
    expect(field(page, "vendor_name")).to_have_value(truth["customer_name"])

    page.keyboard.press("Alt+l")
    for text in ("Tolls", "2", "3,50", "7"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    field(page, "total").focus()
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("Accepted")
    expect(page.locator("#source")).not_to_have_text("inbox/a.pdf")

    (record,) = records(docproc, "a.pdf")
    fields = record["fields"]
    assert (record["status"], record["reviewed_by"]) == ("accepted", "Kim")
    assert [fields[name]["value"] for name in ("total", "consignment")] == [truth["total"], truth["consignment"]]
    assert fields["vendor_name"]["text"] == truth["customer_name"]
    assert all(fields[name]["corrected"] and fields[name]["box"] for name in ("total", "consignment", "vendor_name"))
    assert [cell["value"] for cell in record["line_items"][-1].values()] == ["Tolls", "2", "3.50", "7"]
    page.click("#show-overview")
    expect(page.locator("#overview")).to_contain_text("Booked in GBP")


def test_the_second_of_two_reviewers_is_told_and_overwrites_nothing(docproc, opened):
    pages = opened("b.pdf"), opened("b.pdf", "Lee")
    for page, number, notice in zip(pages, ("PO-1", "PO-2"), ("Held", "Kim changed this document"), strict=True):
        field(page, "po_number").fill(number)
        page.keyboard.press("Alt+s")
        expect(page.locator("#notice")).to_contain_text(notice)
    expect(field(pages[1], "po_number")).to_have_value("PO-1")
    assert records(docproc, "b.pdf")[0]["fields"]["po_number"]["value"] == "PO-1"


def test_a_copy_is_marked_and_markup_stays_text(docproc, opened):
    page = opened("c.pdf")
    page.keyboard.press("Alt+c")
    page.keyboard.type("onerror")
    page.get_by_role("button", name=MARKUP).click()
    expect(page.locator("#notice")).to_contain_text("Marked as a copy")
    assert records(docproc, "c.pdf")[0]["duplicate_of"] == records(docproc, "d ")[0]["id"]
    assert opened(f"d {MARKUP}").locator("img[src=x]").count() == 0


def test_a_split_outlives_reprocessing_and_can_be_merged_again(docproc, opened):
    page = opened("two.pdf")
    page.get_by_role("button", name="Split before page 2").click()
    expect(page.locator("#notice")).to_have_text("Split in two.")
    halves = records(docproc, "two.pdf")
    assert [record["pages"] for record in halves] == [[1], [2]]
    docproc("run", "inbox", "--prefix=two", "--reprocess")
    assert records(docproc, "two.pdf") == halves
    page.keyboard.press("Alt+m")
    expect(page.locator("#notice")).to_have_text("Merged.")
    assert [record["pages"] for record in records(docproc, "two.pdf")] == [[1, 2]]


def test_nothing_is_shown_or_saved_without_the_token(browser, address):
    root, _, token = address.partition("#token=")
    for name in ("queue", "page", "save"):
        request = urllib.request.Request(f"{root}api/{name}?token={token}", b"{}", {"Cookie": f"token={token}"})
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.urlopen(request)
    page = browser.new_page()
    page.goto(root)
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_contain_text("document")

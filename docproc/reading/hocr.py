"""Pages as hOCR 1.2, the HTML format that other OCR tools read."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from docproc.core.page import Box, Page

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def to_hocr(pages: Iterable[Page]) -> str:
    html = Element("html", xmlns="http://www.w3.org/1999/xhtml")
    head = SubElement(html, "head")
    SubElement(head, "title").text = "OCR output"
    SubElement(head, "meta", {"http-equiv": "Content-Type", "content": "text/html; charset=utf-8"})
    SubElement(head, "meta", name="ocr-system", content="docproc")
    SubElement(head, "meta", name="ocr-capabilities", content="ocr_page ocr_line ocrx_word ocrp_wconf")
    body = SubElement(html, "body")
    for page in pages:
        _add_page(body, page)
    indent(html)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE html>\n{tostring(html, encoding="unicode")}\n'


def _add_page(body: Element, page: Page) -> None:
    def add(parent: Element, tag: str, kind: str, name: str, box: Box, more: str = "") -> Element:
        edges = (round(edge * size) for edge, size in zip(box, (page.width, page.height) * 2, strict=True))
        return SubElement(parent, tag, {"class": kind, "id": name, "title": f"bbox {' '.join(map(str, edges))}{more}"})

    sheet = add(body, "div", "ocr_page", f"page_{page.number}", Box(0, 0, 1, 1), f"; ppageno {page.number - 1}")
    sheet.text = "\n"  # an HTML parser would not see the end of an empty <div />
    for line_number, line in enumerate(page.lines, 1):
        place = f"{page.number}_{line_number}"
        span = add(sheet, "span", "ocr_line", f"line_{place}", line.box)
        for number, word in enumerate(line.words, 1):
            confidence = f"; x_wconf {round(100 * word.confidence)}"
            element = add(span, "span", "ocrx_word", f"word_{place}_{number}", word.box, confidence)
            element.text = _NOT_XML.sub("\ufffd", word.text)

from xml.etree import ElementTree

from docproc.core.page import Box, Line, Page, Word
from docproc.reading.hocr import to_hocr


def test_hocr_is_well_formed_and_keeps_text_as_text():
    words = (Word('<b>&"x"', Box(0.1, 0.2, 0.3, 0.25), 0.87), Word("a\x01€", Box(0.4, 0.2, 0.5, 0.25)))
    pages = [Page(1, 1000, 2000, (Line(words, 0),), "ppocr"), Page(2, 10, 20, (), "ppocr")]
    elements = [element for element in ElementTree.fromstring(to_hocr(pages).encode()).iter() if element.get("class")]
    assert [(element.get("class"), element.get("title"), element.text.strip()) for element in elements] == [
        ("ocr_page", "bbox 0 0 1000 2000; ppageno 0", ""),
        ("ocr_line", "bbox 100 400 500 500", ""),
        ("ocrx_word", "bbox 100 400 300 500; x_wconf 87", '<b>&"x"'),
        ("ocrx_word", "bbox 400 400 500 500; x_wconf 100", "a\ufffd€"),
        ("ocr_page", "bbox 0 0 10 20; ppageno 1", ""),
    ]
    assert len({element.get("id") for element in elements}) == len(elements)

import pytest

from docproc.core.page import Box, Line, Page, Word
from docproc.extraction.candidates import Candidate
from docproc.extraction.spans import Span
from docproc.extraction.spelling import respelled


def name(text, engine="ppocr", confidence=0.8):
    words = tuple(Word(word, Box(at / 10, 0, at / 10 + 0.08, 0.1), confidence) for at, word in enumerate(text.split()))
    page = Page(1, 100, 100, (Line(words, 0),), engine)
    return Candidate(text, (Span(page, words, (0,) * len(words), 1, True),), 1)


@pytest.mark.parametrize(
    ("read", "printed"),
    [("N0RTH STAR SON BHD", "NORTH STAR SDN BHD"), ("Quay Ma11 Unit 3O", "Quay Mall Unit 30"), ("MÀRLOW", "MARLOW")],
)
def test_slips_of_ocr_are_mended_but_a_text_layer_is_exact(read, printed):
    assert (respelled(name(read), "en"), respelled(name(read, "text-layer"), "en")) == (printed, read)


def test_accents_stay_in_their_own_language_and_where_they_are_clear():
    assert (
        respelled(name("Café Müller"), "de") == respelled(name("Café Müller", confidence=0.99), "en") == "Café Müller"
    )

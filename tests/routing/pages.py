"""Pages typed as text: a row a line, with two spaces between its cells."""

import re

from docproc.core.page import Box, Line, Page, Word


def typed(text, number=1):
    lines = []
    for row, content in enumerate(text.strip().splitlines()):
        top = 0.05 + 0.022 * row
        for cell in re.finditer(r"\S+(?: \S+)*", content):
            words = [
                Word(word[0], Box(left, top, left + 0.009 * len(word[0]), top + 0.014))
                for word in re.finditer(r"\S+", cell[0])
                for left in [0.08 + 0.009 * (cell.start() + word.start())]
            ]
            lines.append(Line(tuple(words), row))
    return Page(number, 1654, 2339, tuple(lines), "text-layer")


def invoice(caption="Invoice no. 1001", total="Total  134.75", foot=""):
    return f"""
Harbour Lane Stationers                                      INVOICE
4 Quay Street
Bristol BS1 4DJ
Bill to                                                      {caption}
Orchard Dental                                               Date 17.03.2026
Description                       Qty       Unit price       Amount
Copy paper                        5         24.10            120.50
Delivery                          1         14.25            14.25
{total}
{foot}"""


def more_items(total="Total  180.00", foot=""):
    return f"Description  Qty  Unit price  Amount\nEnvelopes  5  9.05  45.25\n{total}\n{foot}"


def receipt(total):
    return f"Corner Cafe\n9 Mill Road\nTel 0117 496 0000\n17/03/2026 09:12\nCoffee  {total}\nTOTAL  {total}\nThank you"


TERMS = "Terms and conditions\nGoods remain our property until paid for in full.\nClaims must be made in writing."
LETTER = """
March 17, 2026
Dear Sir or Madam:
Thank you for your letter about the meeting of the committee next month. I am pleased to say
that we will be able to attend, and I look forward to discussing the program with you and your
colleagues. I have enclosed a copy of the paper that we spoke about on the telephone last week.
If you have any questions, or if I can be of further assistance, please let me know.
Sincerely yours,
Director of Research
Enclosure
"""

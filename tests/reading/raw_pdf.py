"""The usual sheet as a PDF written object by object, for what reportlab cannot make."""

import re

from tests.reading.sheets import ROWS


def stream(content, keys=""):
    return f"<</Length {len(content)} {keys}>> stream\n{content}\nendstream"


def page_object(keys):
    return f"<</Type/Page /Parent 2 0 R /MediaBox[0 0 420 300] /Contents 4 0 R /Resources<</Font<</F 5 0 R>>>> {keys}>>"


def written_out(catalog="", page="", font="", objects=()):
    """Each text adds keys to that dictionary. Further objects are numbered from 6."""
    bodies = [
        f"<</Type/Catalog /Pages 2 0 R {catalog}>>",
        "<</Type/Pages /Kids[3 0 R] /Count 1>>",
        page_object(page),
        stream("BT /F 12 Tf 24 TL 40 274 Td " + " ".join(f"({row})'" for row in ROWS) + " ET"),
        f"<</Type/Font /Subtype/Type1 /BaseFont/Helvetica /Encoding/WinAnsiEncoding {font}>>",
        *objects,
    ]
    return appended(b"%PDF-1.7\n", dict(enumerate(bodies, 1)))


def appended(data, objects):
    """An incremental update, as signing makes."""
    earlier = "".join(f"/Prev {int(start)}" for start in re.findall(rb"startxref\n(\d+)", data)[-1:])
    table = "xref\n0 1\n0000000000 65535 f \n"
    for number, body in objects.items():
        table += f"{number} 1\n{len(data):010} 00000 n \n"
        data += f"{number} 0 obj {body} endobj\n".encode("latin-1")
    trailer = f"trailer <</Size {max(objects) + 1} /Root 1 0 R {earlier}>>\nstartxref\n{len(data)}\n%%EOF\n"
    return data + (table + trailer).encode()

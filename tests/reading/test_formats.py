import struct
import zlib
from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import AppendingTiffWriter

from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.reading.sources import open_source
from tests.reading.sheets import WORDS, draw_rows, encoded, pdf, scan, texts


def transparent(image):
    black = Image.new("RGBA", image.size)
    black.putalpha(ImageOps.invert(image))
    return encoded(black, "PNG")


def mirrored_by_exif(image):
    exif = Image.Exif()
    exif[0x0112] = 5
    return encoded(image.transpose(Image.Transpose.TRANSPOSE), "JPEG", exif=exif)


FORMATS = {
    "webp": lambda image: encoded(image, "WEBP"),
    "bilevel bmp": lambda image: encoded(image.convert("1", dither=Image.Dither.NONE), "BMP"),
    "cmyk jpeg": lambda image: encoded(image.convert("CMYK"), "JPEG"),
    "16-bit png": lambda image: encoded(Image.fromarray(np.asarray(image).astype("u2") * 200 + 9000), "PNG"),
    "palette png": lambda image: encoded(image.convert("P"), "PNG"),
    "transparent png": transparent,
    "exif": mirrored_by_exif,
}


@pytest.mark.parametrize("name", FORMATS)
def test_image_formats(read, name):
    assert texts(read(FORMATS[name](scan()))[0]) == WORDS


def tiff(*frames):
    """Each frame is an image and its own tags."""
    file = BytesIO()
    with AppendingTiffWriter(file, new=True) as writer:
        for image, tags in frames:
            image.save(writer, "TIFF", tiffinfo=tags)
            writer.newFrame()
    return file.getvalue()


def png_with(image, kind, body):
    data, chunk = encoded(image, "PNG"), kind + body
    return data[:33] + len(body).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + data[33:]


def deep(image):
    return np.asarray(image).astype("u2") * 257


def with_alpha(image, alpha):
    image = image.convert("RGBA")
    image.putalpha(alpha)
    return image


def fax(image):
    return image.resize((image.width, image.height * 98 // 204))


def turned(image):
    return image.rotate(90, expand=True)


# Its orientation is sound, but its resolution is text.
ODD_EXIF = b"Exif\0\0II*\0" + struct.pack("<IH HHII HHI4s I", 8, 2, 274, 3, 1, 6, 282, 2, 3, b"72", 0)
ODDITIES = {
    "group 3": lambda image: encoded(image.convert("1"), "TIFF", compression="group3", tiffinfo={262: 0}),
    "jpeg in a tiff": lambda image: encoded(image.convert("YCbCr"), "TIFF", compression="jpeg"),
    "bigtiff": lambda image: encoded(image, "TIFF", big_tiff=True),
    "floats": lambda image: encoded(Image.fromarray(np.asarray(image, "f4") / 255), "TIFF"),
    "16 bits, high byte first": lambda image: encoded(Image.fromarray(deep(image).astype(">u2")), "TIFF"),
    "16 bits, white is zero": lambda image: tiff((Image.fromarray(~deep(image)), {262: 0})),
    "16 bits, a transparent level": lambda image: encoded(Image.fromarray(deep(image) + 1), "PNG", transparency=0),
    "12 of 16 bits": lambda image: cv2.imencode(".png", np.dstack([deep(image) // 16] * 3))[1].tobytes(),
    "white on nothing": lambda image: encoded(with_alpha(image.point([255] * 256), ImageOps.invert(image)), "PNG"),
    "unused alpha": lambda image: encoded(with_alpha(image, 0), "TIFF"),
    "thumbnail first": lambda image: tiff((image.reduce(8), {254: 1}), (image, {})),
    "mask": lambda image: tiff((image, {}), (Image.new("1", image.size), {254: 4})),
    "fax without a unit": lambda image: tiff((fax(image), {282: 204, 283: 98, 296: 1})),
    "fax on its side": lambda image: tiff((turned(fax(image)), {282: 98, 283: 204, 296: 2, 274: 6})),
    "fax as a png": lambda image: png_with(fax(image), b"pHYs", struct.pack(">IIB", 204, 98, 0)),
    "turned webp": lambda image: encoded(turned(image), "WEBP", exif=ODD_EXIF),
    "odd exif": lambda image: encoded(turned(image), "JPEG", exif=ODD_EXIF),
    "damaged exif": lambda image: png_with(image, b"eXIf", b"not what it says"),
    "long history": lambda image: png_with(image, b"zTXt", b"History\0\0" + zlib.compress(b"x" * 3_000_000)),
    "motion photo": lambda image: encoded(image, "JPEG") + b"ftypmp42" * 1000,
    "with a depth map": lambda image: encoded(image, "MPO", save_all=True, append_images=[image.reduce(4)]),
}


@pytest.mark.parametrize("name", ODDITIES)
def test_an_odd_image_gives_the_pixels_of_a_plain_one(tmp_path, name):
    plain = scan()
    (tmp_path / "odd").write_bytes(ODDITIES[name](plain))
    source = open_source(tmp_path / "odd", Settings())
    pixels = Image.fromarray(source.pixels(1))
    assert source.page_count == 1
    assert pixels.size == pytest.approx(plain.size, abs=2)
    assert np.corrcoef(np.ravel(pixels.resize(plain.size).reduce(4)), np.ravel(plain.reduce(4)))[0, 1] > 0.95
    assert np.median(pixels) > 240


def test_a_till_roll_longer_than_opencv_can_warp(read):
    roll = Image.new("L", (200, 34_000), 255)
    roll.paste(scan(lambda canvas: draw_rows(canvas, ["Total"]), dpi=300).crop((140, 140, 340, 240)), (0, 20_000))
    assert texts(read(encoded(roll, "BMP"))[0]) == ["Total"]


def test_heic(read, request):
    [page] = read((request.path.parent / "scan.heic").read_bytes())
    assert "INV-20417" in texts(page)


def test_fax_pixels_are_made_square(read):
    image = scan(dpi=204)
    [page] = read(encoded(image.resize((image.width, image.height * 98 // 204)), "TIFF", dpi=(204, 98)))
    assert page.height == pytest.approx(image.height, abs=3)
    assert texts(page) == WORDS


def test_a_big_jpeg_is_decoded_at_a_reduced_size(read):
    image = scan(dpi=850)
    [page] = read(encoded(image, "JPEG"))
    assert page.width == pytest.approx(image.width / 2, abs=1)
    assert texts(page) == WORDS


def test_each_frame_of_a_tiff_is_a_page(read):
    second = scan(lambda canvas: draw_rows(canvas, ["Second sheet"]), dpi=120).convert("RGB")
    pages = read(encoded(scan(), "TIFF", save_all=True, append_images=[second]))
    assert [(page.number, texts(page)) for page in pages] == [(1, WORDS), (2, ["Second", "sheet"])]


def two_frames():
    return encoded(scan(), "TIFF", save_all=True, append_images=[scan()], compression="tiff_lzw")


REFUSALS = {
    "empty": (lambda: b"", {}, "empty", "empty"),
    "web page": (lambda: b"<!DOCTYPE html><html></html>", {}, "unsupported", "web page"),
    "gif": (lambda: encoded(scan(), "GIF"), {}, "unsupported", "GIF"),
    "avif": (lambda: encoded(scan(dpi=20).convert("RGB"), "AVIF"), {}, "unsupported", "AVIF"),
    "zip holding a pdf": (lambda: b"PK\3\4" + pdf(), {}, "unsupported", "ZIP"),
    "cut pdf": (lambda: pdf()[:700], {}, "corrupt", "cut short"),
    "cut update of a pdf": (lambda: pdf().replace(b"startxref", b"") + b"9 0 obj 1 endobj", {}, "corrupt", "cut short"),
    "cut jpeg": (lambda: encoded(scan(), "JPEG")[:9000], {}, "corrupt", "JPEG"),
    "cut png": (lambda: encoded(scan(), "PNG")[:9000], {}, "corrupt", "PNG"),
    "cut tiff": (lambda: two_frames()[:-3000], {}, "corrupt", "TIFF"),
    "password": (lambda: pdf(encrypt="secret"), {}, "encrypted", "password"),
    "pdf pages": (lambda: pdf(draw_rows, draw_rows), {"max_pages": 1}, "too_large", "max_pages"),
    "tiff pages": (two_frames, {"max_pages": 1}, "too_large", "max_pages"),
    "bytes": (lambda: pdf() + bytes(1_000_000), {"max_file_mb": 1}, "too_large", "max_file_mb"),
    "pixels in a pdf": (lambda: encoded(scan(dpi=300), "PDF"), {"max_megapixels": 1}, "too_large", "max_megapixels"),
    # Only its header is there, which proves that nothing was decoded.
    "pixels": (lambda: encoded(scan(dpi=300), "PNG")[:100], {"max_megapixels": 1}, "too_large", "max_megapixels"),
}


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_name_their_cause(read, name):
    data, limits, code, cause = REFUSALS[name]
    with pytest.raises(UnreadableFileError, match=cause) as error:
        read(data(), **limits)
    assert error.value.code == code


def test_a_file_that_has_gone_is_refused(tmp_path):
    with pytest.raises(UnreadableFileError, match="No such file"):
        open_source(tmp_path / "gone.pdf", Settings())

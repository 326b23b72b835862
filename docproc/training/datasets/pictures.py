"""Images of pages, in every state: so that a class cannot be told by a page's age or sharpness."""

import io
import random
from pathlib import Path

import numpy as np
import pypdfium2
from msgspec.structs import replace
from PIL import Image, ImageFilter

from docproc.training.example import Example
from docproc.training.synthetic import SyntheticDocument

_SIDE = 1000  # pixels, as reading leaves a page


def printed(document: SyntheticDocument, number: int = 1) -> bytes:
    with pypdfium2.PdfDocument(document.pdf()) as pdf:
        page = pdf[number - 1]
        return _jpeg(page.render(scale=_SIDE / max(page.get_size()), grayscale=True).to_pil())


def example_of(document: SyntheticDocument, with_images: bool) -> Example:
    if not with_images:
        return document.example
    pages = tuple(replace(page, image=printed(document, page.number)) for page in document.example.pages)
    return replace(document.example, pages=pages)


def as_read(path: Path) -> tuple[bytes, tuple[int, int]]:
    """An image file as reading would leave it, and its own size."""
    with Image.open(path) as image:
        return _jpeg(image.convert("L")), image.size


def aged(jpeg: bytes, rng: random.Random) -> bytes:
    """Like a photocopy in an old archive: black and white, ragged and speckled."""
    image = Image.open(io.BytesIO(jpeg)).convert("L")
    image = image.rotate(rng.gauss(0, 0.7), Image.Resampling.BILINEAR, fillcolor=rng.choice([0, 255, 255]))
    noise = np.random.default_rng(rng.getrandbits(32))
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.5))) + noise.normal(0, 12, image.size[::-1])
    white = (pixels > rng.uniform(165, 205)) & (noise.random(pixels.shape) > rng.uniform(0, 0.002))
    return _jpeg(Image.fromarray(white).convert("L").filter(ImageFilter.GaussianBlur(0.4)))


def blurred(jpeg: bytes, rng: random.Random) -> bytes:
    return _jpeg(Image.open(io.BytesIO(jpeg)).filter(ImageFilter.GaussianBlur(rng.uniform(1.2, 5))))


def photographed(jpeg: bytes, rng: random.Random) -> bytes:
    """Askew on a table, in uneven light."""
    page = Image.open(io.BytesIO(jpeg)).convert("LA").rotate(rng.gauss(0, 3), Image.Resampling.BILINEAR, expand=True)
    noise = np.random.default_rng(rng.getrandbits(32))
    size = round(page.width * rng.uniform(1.1, 1.8)), round(page.height * rng.uniform(1, 1.3))

    def patches(least: int, most: int, grain: int) -> Image.Image:
        shades = noise.integers(least, most, (rng.randint(2, grain), rng.randint(2, grain)), np.uint8)
        return Image.fromarray(shades).resize(size, Image.Resampling.BICUBIC)

    darkest = rng.randint(0, 160)
    table = patches(darkest, darkest + rng.randint(10, 90), 60)
    table.paste(page, (rng.randint(0, size[0] - page.width), rng.randint(0, size[1] - page.height)), page)
    return _jpeg(Image.fromarray((np.asarray(table) / 255 * patches(150, 240, 4)).astype(np.uint8)))


def _jpeg(image: Image.Image) -> bytes:
    output = io.BytesIO()
    image.thumbnail((_SIDE, _SIDE))
    image.convert("L").save(output, "JPEG", quality=60)
    return output.getvalue()

"""What a scanner does to a printed page."""

import io
from dataclasses import dataclass

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter

from docproc.training.synthetic.dice import Dice


@dataclass(frozen=True)
class ScannedPage:
    image: Image.Image
    angle: float  # degrees anticlockwise about the page's centre; `image.rotate(-angle)` is upright again
    dpi: int


def scan_pdf(pdf: bytes, seed: int) -> list[ScannedPage]:
    dice = Dice(f"scan {seed}")
    dpi, mode = dice.randint(130, 250), dice.weighted({"grey": 5, "colour": 3, "bilevel": 2})
    dpi = max(dpi, 190) if mode == "bilevel" else dpi
    with pypdfium2.PdfDocument(pdf) as document:
        images = [page.render(scale=dpi / 72).to_pil().convert("RGB" if mode == "colour" else "L") for page in document]
    return [_damage(dice, image, dpi, mode == "bilevel") for image in images]


def _damage(dice: Dice, image: Image.Image, dpi: int, bilevel: bool) -> ScannedPage:
    # A long strip turns less, or its ends would leave the image.
    angle = max(-2.0, min(2.0, dice.gauss(0, 0.8))) * min(1.0, 1.3 * image.width / image.height)
    image = image.rotate(angle, Image.Resampling.BILINEAR, fillcolor="white")
    image = image.filter(ImageFilter.GaussianBlur(dice.uniform(0.1, 0.8) * dpi / 200))
    noise = np.random.default_rng(dice.getrandbits(32))

    def patches(depth: float) -> np.ndarray:
        coarse = Image.fromarray(noise.uniform(1 - depth, 1, (5, 4)).astype(np.float32))
        return np.asarray(coarse.resize(image.size, Image.Resampling.BILINEAR))[..., None]

    ink = 255 - np.atleast_3d(np.asarray(image, np.float32))
    if not bilevel and dice.chance(0.35):
        ink *= patches(dice.uniform(0.2, 0.55))  # faded print
    for _ in range(dice.favour([0, 0, 0, 1, 3])):
        column = dice.randrange(image.width)
        streak = ink[:, column : column + dice.randint(1, 2)]
        streak[:] = streak * 0.3 if dice.chance(0.5) else streak + dice.uniform(20, 70)
    pixels = 255 - ink
    if dice.chance(0.5):
        pixels *= patches(dice.uniform(0.03, 0.12 if bilevel else 0.25))  # uneven light
    pixels += noise.standard_normal((image.height, image.width, 1), np.float32) * dice.uniform(0, 8)
    if bilevel:
        pixels = np.where(pixels > dice.uniform(150, 180), 255, 0)
        pixels[noise.integers(0, image.height, 150), noise.integers(0, image.width, 150)] = 0
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8).squeeze())
    if not bilevel:
        compressed = io.BytesIO()
        image.save(compressed, "JPEG", quality=dice.randint(35, 90))
        image = Image.open(compressed).convert(image.mode)
    return ScannedPage(image, angle, dpi)

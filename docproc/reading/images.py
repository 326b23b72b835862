"""Image files, decoded to grey pixels that are square and no more numerous than OCR needs."""

import contextlib
import errno
import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, TiffImagePlugin

from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.reading.geometry import LONGEST_SIDE, Grey, resized

_ENOUGH_PIXELS = 4_000_000  # A4 at 200 dpi; an image is reduced by whole factors while it keeps this many
_THUMBNAIL_OR_MASK = 0b101  # the flags of a TIFF's frame that belongs to another
_FAINTEST_INK, _DARKEST_PAPER = 200, 100  # grey levels
_TAG = ExifTags.Base

Image.MAX_IMAGE_PIXELS = None  # the limit is a setting, checked below
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # image editors leave megabytes of their history
pi_heif.register_heif_opener(thumbnails=False, decode_threads=1)


class ImageFile:
    def __init__(self, path: Path, image_format: str, settings: Settings) -> None:
        self._format = image_format
        pages: list[tuple[int, float]] = []
        extras: list[tuple[int, float]] = []
        with self._decoding():
            self._image = image = Image.open(path, formats=[image_format])
            # In other formats, further frames are previews, depth maps or animation.
            for frame in range(3 * settings.max_pages + 3 if image_format == "TIFF" else 1):
                try:
                    image.seek(frame)
                except EOFError:
                    break
                check_size(*image.size, settings.max_megapixels)
                is_extra = _tiff_tag(image, _TAG.NewSubfileType) & _THUMBNAIL_OR_MASK
                (extras if is_extra else pages).append((frame, _pixel_aspect(image)))
                if len(pages) > settings.max_pages:
                    break
        self._frames = pages or extras  # some programs flag every page so
        self.page_count = len(self._frames)

    def pixels(self, number: int) -> Grey:
        frame, stretch = self._frames[number - 1]
        with self._decoding():
            image = self._image
            image.seek(frame)
            factor = _reduction(image)
            image.draft("L", (math.ceil(image.width / factor), math.ceil(image.height / factor)))
            image.load()
            pixels = _brightened(_grey(image))
        height, width = pixels.shape[0] * max(1, stretch), pixels.shape[1] * max(1, 1 / stretch)
        scale = min(1, LONGEST_SIDE / max(height, width))
        return _as_viewed(resized(pixels, max(1, round(width * scale)), max(1, round(height * scale))), image)

    def close(self) -> None:
        self._image.close()

    @contextlib.contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnreadableFileError, MemoryError:
            raise
        except Exception as error:  # Pillow's decoders raise errors of every kind
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise  # the disk's fault, not the file's
            raise UnreadableFileError("corrupt", f"The {self._format} image is damaged or cut short.") from error


def check_size(width: int, height: int, limit: int) -> None:
    megapixels = width * height / 1e6
    if megapixels > limit:
        message = f"The image has {megapixels:,.0f} megapixels, and the limit (max_megapixels) is {limit:,}."
        raise UnreadableFileError("too_large", message)


def _reduction(image: Image.Image) -> int:
    return max(1, math.isqrt(image.width * image.height // _ENOUGH_PIXELS))


def _tiff_tag(image: Image.Image, tag: int) -> int:
    return int(image.tag_v2.get(tag, 0)) if isinstance(image, TiffImagePlugin.TiffImageFile) else 0


def _pixel_aspect(image: Image.Image) -> float:
    """A pixel's height over its width: about 2 in a standard fax."""
    density = next((image.info[key] for key in ("dpi", "resolution", "aspect") if key in image.info), (1, 1))
    across, down = map(float, density)
    if _tiff_tag(image, _TAG.Orientation) > 4:  # Pillow turns a TIFF as it decodes it
        across, down = down, across
    return across / down if min(across, down) >= 50 and 1.1 < max(across, down) / min(across, down) < 4.5 else 1.0


def _grey(image: Image.Image) -> Grey:
    def reduced(band: Image.Image) -> Grey:
        return np.asarray(band.reduce(_reduction(band)))

    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        return reduced(Image.fromarray(_eight_bits(image)))
    grey = reduced(image.getchannel("L") if image.mode == "LAB" else image.convert("L"))
    if not image.has_transparency_data:
        return grey
    alpha = reduced((image if "A" in image.getbands() else image.convert("RGBA")).getchannel("A"))
    if not alpha.any():  # a fourth channel that was never filled in
        return grey
    on_white = np.asarray(255 - cv2.multiply(255 - grey, alpha, scale=1 / 255), np.uint8)
    return on_white if on_white.min() < _FAINTEST_INK else 255 - alpha  # light print, made for a dark screen


def _eight_bits(image: Image.Image) -> Grey:
    deep = np.asarray(image)
    deep = deep.astype(deep.dtype.newbyteorder("="), copy=False)
    grey = np.asarray(cv2.convertScaleAbs(deep, alpha=255 / max(float(deep.max()), 1e-6)), np.uint8)
    if "transparency" in image.info:
        grey[deep == image.info["transparency"]] = 255
    white_is_zero = image.format == "TIFF" and _tiff_tag(image, _TAG.PhotometricInterpretation) == 0
    return 255 - grey if white_is_zero else grey


def _brightened(grey: Grey) -> Grey:
    """For a photo in the dark, or a scanner that fills 12 of its 16 bits."""
    paper = int(grey.max())
    return grey if paper >= _DARKEST_PAPER else grey * np.uint8(255 // max(paper, 15))


def _as_viewed(pixels: Grey, source: Image.Image) -> Grey:
    """Turned as the EXIF data says. Only that tag is taken from it, since the rest is often malformed."""
    image = Image.fromarray(pixels)
    with contextlib.suppress(Exception):
        image.getexif()[_TAG.Orientation] = source.getexif().get(_TAG.Orientation, 1)
    return np.asarray(ImageOps.exif_transpose(image))

"""Image files, decoded to grey pixels that are square and no more numerous than OCR needs."""

import contextlib
import errno
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pi_heif
from PIL import Image, ImageOps

from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.reading.geometry import Grey, resized

_ENOUGH_PIXELS = 4_000_000  # A4 at 200 dpi; an image is reduced by whole factors while it keeps this many
_SUBFILE_TYPE, _THUMBNAIL = 254, 1  # a TIFF tag, and its flag for a reduced copy of another page

Image.MAX_IMAGE_PIXELS = None  # the limit is a setting, checked below
pi_heif.register_heif_opener(thumbnails=False, decode_threads=1)


class ImageFile:
    def __init__(self, path: Path, image_format: str, settings: Settings) -> None:
        self._format = image_format
        self._frames: list[int] = []
        with self._decoding():
            self._image = Image.open(path, formats=[image_format])
            # In other formats, further frames are previews, depth maps or animation.
            for frame in range(2 * settings.max_pages + 2 if image_format == "TIFF" else 1):
                try:
                    self._image.seek(frame)
                except EOFError:
                    break
                check_size(*self._image.size, settings.max_megapixels)
                if frame == 0 or not self._image.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL:
                    self._frames.append(frame)
        self.page_count = len(self._frames)

    def pixels(self, number: int) -> Grey:
        with self._decoding():
            image = self._image
            image.seek(self._frames[number - 1])
            factor = _reduction(image)
            image.draft("L", (math.ceil(image.width / factor), math.ceil(image.height / factor)))
            stretch = _pixel_aspect(image)
            turned = image.getexif().get(0x0112, 1) in (5, 6, 7, 8)
            ImageOps.exif_transpose(image, in_place=True)
            grey = _grey(image)
            pixels = np.asarray(grey.reduce(_reduction(grey)))
        stretch = 1 / stretch if turned else stretch
        height, width = pixels.shape
        return resized(pixels, round(width * max(1, 1 / stretch)), round(height * max(1, stretch)))

    def close(self) -> None:
        self._image.close()

    @contextlib.contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (UnreadableFileError, MemoryError):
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


def _pixel_aspect(image: Image.Image) -> float:
    """A pixel's height over its width: about 2 in a standard fax."""
    across, down = map(float, image.info.get("dpi", (1, 1)))
    return across / down if min(across, down) >= 50 and 1.1 < max(across, down) / min(across, down) < 4.5 else 1.0


def _grey(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        deep = np.asarray(image, np.float32)
        return Image.fromarray((deep.clip(0) * (255 / max(float(deep.max()), 1e-6))).astype(np.uint8))
    if image.mode == "LAB":
        return image.getchannel("L")
    if image.has_transparency_data:
        grey, alpha = image.convert("RGBA").convert("LA").split()
        return Image.composite(grey, Image.new("L", image.size, 255), alpha)
    return image.convert("L")

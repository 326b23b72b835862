"""The members of a ZIP archive."""

import contextlib
import functools
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.pipeline.containers.part import Part
from docproc.storage.litter import is_litter

# An office document is a ZIP archive too, but its members are no documents.
_OFFICE_MARKS = {"[Content_Types].xml", "META-INF/container.xml", "Index/Document.iwa", "content.xml"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# zipfile expands all that it is handed at once with these methods, and 50 bytes of bzip2 can hold 45 MB.
_SMALL_STEPS = {zipfile.ZIP_BZIP2: 64, zipfile.ZIP_LZMA: 4096}
_STEP = 1 << 20
_DIRECTORY_BYTES_A_MEMBER = 1000


def is_archive(head: bytes) -> bool:
    return head.startswith((b"PK\3\4", b"PK\5\6", b"PK\7\10PK\3\4", b"PK00PK\3\4"))


@contextlib.contextmanager
def archive_parts(path: Path, settings: Settings) -> Iterator[list[Part]]:
    with _Bounded(path, settings.max_members) as file:
        try:
            archive = zipfile.ZipFile(file)
        except UnreadableFileError:
            raise
        except Exception as error:  # damage surfaces as errors of many types
            raise UnreadableFileError("corrupt", f"The ZIP archive is damaged or cut short ({error}).") from None
        if _OFFICE_MARKS.intersection(archive.namelist()):
            raise UnreadableFileError("unsupported", "The file is an office document; save it as a PDF.")
        yield [
            Part(name := _name(member), member.file_size, functools.partial(_content, archive, member), is_litter(name))
            for member in archive.infolist()
        ]


class _Bounded(io.BufferedReader):
    """zipfile takes the directory in one read, and would then spend minutes and gigabytes on a huge one."""

    def __init__(self, path: Path, most_members: int) -> None:
        super().__init__(io.FileIO(path))
        self._most_members = most_members

    def read(self, size: int | None = -1) -> bytes:
        if (size or 0) > _STEP + self._most_members * _DIRECTORY_BYTES_A_MEMBER:
            message = f"The archive has more than {self._most_members:,} members, the limit (max_members)."
            raise UnreadableFileError("too_large", message)
        return super().read(size)


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with contextlib.suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise UnreadableFileError("encrypted", "The archive protects it with a password.")
    try:
        with archive.open(member) as stream:
            step = stream.MIN_READ_SIZE = _SMALL_STEPS.get(member.compress_type, _STEP)  # type: ignore[attr-defined]
            while chunk := stream.read1(step):  # type: ignore[attr-defined]
                yield chunk
    except NotImplementedError:
        method = zipfile.compressor_names.get(member.compress_type, member.compress_type)  # type: ignore[attr-defined]
        raise UnreadableFileError("unsupported", f"It is packed with a method that is not read ({method}).") from None
    except Exception as error:  # each decompressor has its own
        raise UnreadableFileError("corrupt", f"It is damaged in the archive ({error}).") from None

"""The attachments of a mail."""

import codecs
import contextlib
import email
import email.policy
import io
import mimetypes
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from pathlib import Path

from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.pipeline.containers.part import Part
from docproc.storage.litter import is_litter

_HEADER = re.compile(rb"From |[A-Za-z][\w-]*:")
_MAIL_HEADERS = re.compile(
    rb"^(from|to|subject|received|return-path|message-id|mime-version|content-type):", re.IGNORECASE | re.MULTILINE
)
_NEXT_IN_MAILBOX = re.compile(rb"\n(?=From \S+ [^\n]*\d\d:\d\d[^\n]*\n[\w-]+:)")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_TRIMMINGS = (*_SIGNATURES, "application/pgp-keys", "text/vcard", "text/x-vcard", "text/calendar")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_LEAST_PAGE_HEIGHT = 400  # pixels; a lower picture in a mail's text is a logo or a banner


def is_mail(head: bytes) -> bool:
    headers = re.split(rb"\r?\n\r?\n", head.removeprefix(codecs.BOM_UTF8).lstrip(), maxsplit=1)[0]
    return bool(_HEADER.match(headers)) and len(set(_MAIL_HEADERS.findall(headers))) >= 2


@contextlib.contextmanager
def mail_parts(path: Path, settings: Settings) -> Iterator[list[Part]]:
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8).lstrip()
    if data.count(b"\n--") > 3 * settings.max_members:  # parsing so many parts would take minutes
        message = f"The mail has more than {settings.max_members:,} parts, the limit (max_members)."
        raise UnreadableFileError("too_large", message)
    mails = _NEXT_IN_MAILBOX.split(data) if data.startswith(b"From ") else [data]
    if len(mails) == 1:
        yield _attachments(data)
    else:  # the parser would stop after the first
        yield [Part(f"{number}.eml", len(mail), [mail].copy) for number, mail in enumerate(mails, 1)]


def _attachments(data: bytes) -> list[Part]:
    try:
        mail = email.message_from_bytes(data)
        leaves = list(_leaves(mail))
        is_cut_short = any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in mail.defects)
        parts = [
            _part(leaf)
            for leaf in (leaves[:-1] if is_cut_short else leaves)
            if leaf.get_filename() or leaf.get_content_type() not in ("text/plain", "text/html")
        ]
    except Exception as error:  # the parser forgives much, but not everything
        raise UnreadableFileError("corrupt", f"The mail is damaged ({type(error).__name__}).") from None
    if mail.get_content_type() in _ENCRYPTED and mail.get_param("smime-type") != "signed-data":
        raise UnreadableFileError("encrypted", "The mail is encrypted.")
    if all(part.is_litter for part in parts):
        if is_cut_short:
            raise UnreadableFileError("corrupt", "The mail is cut short.")
        raise UnreadableFileError("unsupported", "The mail has no attachment, and the text of a mail is not read.")
    return [*parts, Part(_name(leaves[-1]), 0, _lost)] if is_cut_short else parts


def _lost() -> list[bytes]:
    raise UnreadableFileError("corrupt", "The mail is cut short here, and may have had more attachments.")


def _leaves(message: Message) -> Iterator[Message]:
    """A forwarded mail is one of them."""
    if message.get_content_maintype() == "multipart" and message.is_multipart():
        for part in message.get_payload():
            assert isinstance(part, Message)
            yield from _leaves(part)
    else:
        yield message


def _part(leaf: Message) -> Part:
    if leaf.is_multipart():
        data = b"".join(inner.as_bytes() for inner in leaf.get_payload() if isinstance(inner, Message))
    else:
        data = payload if isinstance(payload := leaf.get_payload(decode=True), bytes) else b""
    name = _name(leaf)
    is_trimming = leaf.get_content_type() in _TRIMMINGS or _is_logo(leaf, data)
    return Part(name, len(data), [data].copy, is_trimming or is_litter(name))


def _name(leaf: Message) -> str:
    """Only the newer policy decodes every way of writing a name, but it fails on odd headers that the older takes."""
    headers = email.message.EmailMessage(email.policy.default)
    for name, value in leaf.raw_items():
        if name.lower() in ("content-disposition", "content-type"):
            headers.set_raw(name, value)
    with contextlib.suppress(Exception):
        if given := headers.get_filename():
            return re.sub(r"[/\\]", "_", given.encode(errors="surrogateescape").decode(errors="replace"))
    return f"attachment{mimetypes.guess_extension(leaf.get_content_type()) or ''}"


def _is_logo(leaf: Message, data: bytes) -> bool:
    """Phones put a photo of a receipt in the text too, so its place alone does not tell."""
    if leaf.get_content_maintype() != "image" or not (leaf["Content-ID"] or leaf.get_content_disposition() == "inline"):
        return False
    from PIL import Image

    with contextlib.suppress(Exception), Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF")) as image:
        return image.height < _LEAST_PAGE_HEIGHT
    return False

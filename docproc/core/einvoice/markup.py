"""Parses XML from anyone: no entity is resolved, nothing is fetched, and its size is bounded."""

import codecs
from io import BytesIO

from lxml import etree

from docproc.core.errors import UnreadableFileError

type Element = etree._Element

MOST_BYTES = 100_000_000  # most of it attachments in base64
_MOST_ELEMENTS = 400_000  # about 10,000 lines, and 200 MB of memory

_UBL = "{urn:oasis:names:specification:ubl:schema:xsd:"
# Other standards have a root named Invoice too, so UBL's is known by its namespace.
_ROOTS = (
    "{*}CrossIndustryInvoice",
    "{*}CrossIndustryDocument",
    _UBL + "Invoice-2}Invoice",
    _UBL + "CreditNote-2}CreditNote",
)
_ENVELOPE = "StandardBusinessDocument"
_ATTACHMENTS = ("{*}EmbeddedDocumentBinaryObject", "{*}AttachmentBinaryObject")


def is_markup(head: bytes) -> bool:
    """Whether a file that begins so begins with a tag, in any encoding."""
    return head.lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith(b"<")


def check_xml_size(size: int) -> None:
    if size > MOST_BYTES:
        raise UnreadableFileError("too_large", f"The XML has more than {MOST_BYTES // 1_000_000} MB.")


def invoice_element(data: bytes) -> Element:
    """The root of the CII or UBL invoice, out of its envelope and without the files that are attached to it."""
    check_xml_size(len(data))
    root = _parsed(data)
    invoices = list(root.iterchildren(*_ROOTS)) if etree.QName(root).localname == _ENVELOPE else [root]
    if len(invoices) != 1:
        raise UnreadableFileError("unsupported", "The XML is an envelope that does not hold one CII or UBL invoice.")
    etree.strip_elements(invoices[0], *_ATTACHMENTS, with_tail=False)
    return invoices[0]


def serialised(invoice: Element) -> bytes:
    return bytes(etree.tostring(invoice, encoding="utf-8", with_tail=False))


def _parsed(data: bytes) -> Element:
    events = etree.iterparse(
        # Templates often leave a blank line before the declaration.
        BytesIO(data.removeprefix(codecs.BOM_UTF8).lstrip()),
        events=("start",),
        # .NET declares UTF-16 in text that is then saved as UTF-8.
        encoding="utf-8" if b"utf-16" in data[:80].lower() else None,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,  # an attachment is one text node
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for count, (_, element) in enumerate(events):
            if count == 0:
                _check_root(element)
            elif count > _MOST_ELEMENTS:
                raise UnreadableFileError("too_large", f"The XML has more than {_MOST_ELEMENTS:,} elements.")
    except etree.XMLSyntaxError as error:
        raise UnreadableFileError("corrupt", f"The XML is damaged or cut short: {error.msg[:200]}.") from error
    if next(events.root.iter(etree.Entity), None) is not None:
        raise _uses_entities()
    return events.root


def _check_root(root: Element) -> None:
    name = root.tag.rpartition("}")[2]
    if name != _ENVELOPE and next(root.iter(*_ROOTS), None) is not root:
        raise UnreadableFileError("unsupported", f"The file is XML, but <{name[:60]}> is no CII or UBL invoice.")
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise _uses_entities()


def _uses_entities() -> UnreadableFileError:
    return UnreadableFileError("unsupported", "The XML uses entities of its own, which e-invoices may not.")

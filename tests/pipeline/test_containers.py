import base64
import io
import random
import zipfile
from email.message import EmailMessage

import pytest
from PIL import Image

from docproc.core.errors import UnreadableFileError
from docproc.core.settings import Settings
from docproc.pipeline.containers.unpack import Unpacker, is_container

PDF = b"%PDF-1.4 " + bytes(range(256))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def picture(height):
    buffer = io.BytesIO()
    Image.new("L", (600, height)).save(buffer, "PNG")
    return buffer.getvalue()


def mail(*attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "billing@example.com", "Your invoice"
    message.set_content("It is attached.")
    for name, content, *inline in attachments:
        if isinstance(content, EmailMessage):
            message.add_attachment(content)
        elif inline:
            message.add_attachment(content, "image", "png", filename=name, disposition="inline")
        else:
            message.add_attachment(content, "application", "pdf", filename=name)
    if attachments:
        message.set_boundary(f"boundary{len(str(attachments))}")
    return message


@pytest.fixture
def unpack(tmp_path):
    """Each member's bytes or rejection, and the number of those that were ignored."""

    def unpack(data, **settings):
        (tmp_path / "members").mkdir(exist_ok=True)
        (tmp_path / "file").write_bytes(bytes(data))
        unpacker = Unpacker(tmp_path / "members", Settings(**settings))
        found = {
            name: content.code if isinstance(content, UnreadableFileError) else content.read_bytes()
            for name, _, content in unpacker.unpack(tmp_path / "file")
        }
        assert {path.name for path in tmp_path.iterdir()} == {"file", "members"}
        return found, unpacker.ignored

    return unpack


def test_archives_and_mails_are_opened_inside_one_another_and_litter_is_counted(unpack):
    inner = mail(("Reçu n° 1.pdf", PDF), ("more.zip", zipped({"c.pdf": PDF})), ("", mail(("d.pdf", PDF))))
    litter = dict.fromkeys(("März/", "__MACOSX/._a.pdf", "März/.DS_Store", "Thumbs.db"), b"")
    found, ignored = unpack(zipped({"März/a.pdf": PDF, "m.eml": bytes(inner), **litter}))
    names = ["März/a.pdf", "m.eml/Reçu n° 1.pdf", "m.eml/more.zip/c.pdf", "m.eml/attachment.eml/d.pdf"]
    assert (found, ignored) == (dict.fromkeys(names, PDF), 4)


def test_any_name_gives_a_member_of_its_own_and_is_never_a_path(unpack):
    found, _ = unpack(zipped({"../a.pdf": b"1", "/a.pdf": b"2", "x\\a.pdf": b"3", "é" * 900: b"4"}))
    assert found == {"a.pdf": b"1", "a (2).pdf": b"2", "x/a.pdf": b"3", "é" * 127: b"4"}
    assert list(unpack(mail(("a.pdf", PDF), ("a.pdf", PDF), (None, PDF)))[0]) == [
        "a.pdf",
        "a (2).pdf",
        "attachment.pdf",
    ]


def test_names_as_old_programs_write_them(unpack):
    data = zipped({"MXrz.pdf": PDF, "MYYrz.png": PDF}).replace(b"MXrz", "März".encode("cp437"))
    assert list(unpack(data.replace(b"MYYrz", "März".encode()))[0]) == ["März.pdf", "März.png"]
    head = b'From: a@example.com\r\nContent-Type: application/pdf; name="=?iso-8859-1?Q?M=E4rz.pdf?="\r\n'
    assert unpack(head + b"Content-Transfer-Encoding: base64\r\n\r\n" + base64.b64encode(PDF))[0] == {"März.pdf": PDF}


def test_a_logo_in_a_mail_is_ignored_but_a_photo_in_its_text_is_not(unpack):
    found, ignored = unpack(mail(("logo.png", picture(80), "inline"), ("photo.png", picture(900), "inline")))
    assert (list(found), ignored) == (["photo.png"], 1)


def test_every_mail_of_a_mailbox_is_opened(unpack):
    line = b"From billing@example.com Tue Mar 17 09:30:00 2026\n"
    mailbox = b"\n".join(line + bytes(mail((name, PDF))) for name in ("a.pdf", "b.pdf"))
    assert list(unpack(mailbox)[0]) == ["1.eml/a.pdf", "2.eml/b.pdf"]


def test_a_mail_that_is_cut_short_says_so_even_in_its_logo(unpack):
    whole = bytes(mail(("a.pdf", PDF), ("logo.png", picture(80), "inline")))
    assert unpack(whole[:-40])[0] == {"a.pdf": PDF, "logo.png": "corrupt"}


def test_a_bad_member_fails_only_itself(unpack):
    members = {"locked": b"secret", "damaged": b"sound", "large": bytes(1_000_001), "deep": zipped({"a": PDF})}
    data = bytearray(zipped({**members, "good": PDF}, zipfile.ZIP_STORED).replace(b"sound", b"wrong"))
    data[data.rindex(b"locked") - 38] |= 1  # its flags in the directory
    found, _ = unpack(data, max_file_mb=2, max_nesting=1)
    assert found == {**members, "locked": "encrypted", "damaged": "corrupt", "deep": "too_large", "good": PDF}
    assert unpack(zipped(members), max_file_mb=1)[0]["large"] == "too_large"


@pytest.mark.parametrize(
    ("data", "code", "cause"),
    [
        (zipped({"a": bytes(600_000), "b": bytes(600_000)}), "too_large", "max_expanded_mb"),
        (zipped(dict.fromkeys("abcd", PDF)), "too_large", "max_members"),
        (mail(*[("a.pdf", PDF)] * 20), "too_large", "max_members"),
        (zipped({"a": PDF})[:-30], "corrupt", "cut short"),
        (zipped({".DS_Store": b"x"}), "empty", "no documents"),
        (zipped({"[Content_Types].xml": b"", "word/media/1.png": b""}), "unsupported", "office document"),
        (mail(), "unsupported", "no attachment"),
        (b"From: a@example.com\nContent-Type: application/pkcs7-mime\n\nxyz", "encrypted", "encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused_as_a_whole_writes_nothing(unpack, tmp_path, data, code, cause):
    with pytest.raises(UnreadableFileError, match=cause) as error:
        unpack(data, max_expanded_mb=1, max_members=3)
    assert (error.value.code, list((tmp_path / "members").iterdir())) == (code, [])


def test_the_limits_hold_for_nested_archives_together(unpack):
    inner = zipped({"a": bytes(600_000)})
    assert unpack(zipped({"1": inner, "2": inner}), max_expanded_mb=1)[0] == {"1/a": bytes(600_000), "2": "too_large"}


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_member_that_understates_its_size_is_stopped_there(unpack, tmp_path, method):
    data = zipped({"a": bytes(3_000_000)}, method)
    assert unpack(data)[0] == {"a": bytes(3_000_000)}
    assert unpack(data.replace((3_000_000).to_bytes(4, "little"), (9).to_bytes(4, "little")))[0] == {"a": "corrupt"}
    assert (tmp_path / "members/0").stat().st_size <= 9


def test_damage_anywhere_gives_members_or_a_rejection(unpack, tmp_path):
    choose, outcomes = random.Random(0), set()
    originals = zipped({"ä.pdf": PDF, "m": bytes(mail(("b.pdf", PDF)))}), bytes(mail(("ü.zip", zipped({"a": PDF}))))
    for _ in range(300):
        data = bytearray(choose.choice(originals))
        for _ in range(choose.randint(1, 6)):
            data[choose.randrange(len(data))] = choose.randrange(256)
        try:
            outcomes.add(bool(unpack(data)[0]))
        except UnreadableFileError as error:
            outcomes.add(error.code)
    assert {True, "corrupt"} <= outcomes
    assert False not in outcomes


@pytest.mark.parametrize("content", [PDF, b"Invoice: 7\nTotal: 119.00\n", b"<Invoice>\nFrom: a\nTo: b\n"])
def test_other_files_are_no_containers(tmp_path, content):
    (tmp_path / "a.eml").write_bytes(content)
    assert not is_container(tmp_path / "a.eml")

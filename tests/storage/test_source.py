import os
import shutil
from pathlib import Path

import pytest

from docproc.core.errors import UsageError
from docproc.storage.source import list_files


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x")


def sources(*paths, home=".docproc"):
    return [file.source for file in list_files(paths, home).files]


def test_litter_and_the_home_are_counted_and_all_else_is_listed(inbox):
    make(inbox, "b.pdf", "2026/march/a.pdf", "truth.jsonl", ".DS_Store", "2026/THUMBS.DB", ".git/x", "state/y")
    listing = list_files(["inbox/"], "inbox/state")
    assert [file.source for file in listing.files] == ["inbox/b.pdf", "inbox/truth.jsonl", "inbox/2026/march/a.pdf"]
    assert listing.ignored == 4


def test_a_hidden_file_that_is_named_is_read(inbox):
    make(inbox, ".scan.pdf")
    assert sources("inbox/.scan.pdf") == ["inbox/.scan.pdf"]


def test_a_file_has_one_location_however_it_is_reached(inbox):
    make(inbox, "sub/a.pdf")
    (inbox.parent / "link").symlink_to(inbox)
    ways = ["inbox", "./inbox/sub/../sub", inbox, "link", "link/sub/a.pdf"]
    assert len({list_files([way], ".docproc").files[0].location for way in ways}) == 1
    assert len(sources(*ways)) == 1


def test_links_are_followed_but_not_in_circles_nor_upwards(inbox):
    make(inbox.parent, "inbox/z/a.pdf", "elsewhere/b.pdf", "private/c.pdf")
    links = {"alias": "z", "z/loop": "..", "up": "..", "more": "../elsewhere", "itself": "itself", "gone": "nothing"}
    for name, target in links.items():
        (inbox / name).symlink_to(target)
    assert sources("inbox") == ["inbox/gone", "inbox/itself", "inbox/z/a.pdf", "inbox/more/b.pdf"]


def test_names_that_are_not_utf8_stay_apart(inbox):
    make(inbox, os.fsdecode(b"caf\xe9.pdf"), r"caf\xe9.pdf", "café.pdf")
    files = list_files(["inbox"], ".docproc").files
    assert len({file.location.encode() for file in files}) == 3
    assert all(file.path.read_text() == "x" for file in files)


@pytest.mark.parametrize(
    ("source", "message"), [("s3://bucket/in", "a file or a folder"), ("nowhere", "no such"), ("inbox", "home")]
)
def test_wrong_sources(inbox, source, message):
    with pytest.raises(UsageError, match=message):
        sources(source, home="inbox")


def test_a_folder_that_cannot_be_listed_is_named_and_stops_nothing_else(inbox, monkeypatch):
    make(inbox, "a/gone.pdf", "b/kept.pdf")
    iterdir = Path.iterdir

    def vanish_first(folder):
        if folder.name == "a":
            shutil.rmtree(folder)
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", vanish_first)
    listing = list_files(["inbox"], ".docproc")
    assert [file.source for file in listing.files] == ["inbox/b/kept.pdf"]
    assert listing.unlisted == ["inbox/a (No such file or directory)"]

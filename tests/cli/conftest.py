import os
import shutil

import pytest

from tests.shell import SAMPLES, Shell


@pytest.fixture
def docproc(tmp_path):
    return Shell(tmp_path)


@pytest.fixture(scope="session")
def samples():
    return sorted(path for path in SAMPLES.iterdir() if path.suffix not in (".md", ".jsonl"))


@pytest.fixture(scope="session")
def office(tmp_path_factory, samples):
    """The samples and what else ends up in an inbox, after a first run. Loading the models takes seconds."""
    shell = Shell(tmp_path_factory.mktemp("office"))
    inbox = shell.folder / "inbox"
    (inbox / "odd").mkdir(parents=True)
    for path in samples:
        shutil.copy(path, inbox)
    shutil.copy(samples[0], inbox / "odd" / os.fsdecode(b"copy \xe9 [bold] \x1b[31m.pdf"))
    (inbox / "odd/empty.pdf").touch()
    (inbox / "odd/[red]\x1b[2J.jsonl").write_text("{}")
    (inbox / "odd/Thumbs.db").touch()
    (inbox / "odd/loop").symlink_to(inbox)
    os.mkfifo(inbox / "odd/pipe.pdf")
    shell.first_run = shell("run", "inbox")
    shell.records = shell.json_lines("export")
    return shell

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[2] / "samples"
PROGRAM = str(Path(sys.executable).with_name("docproc"))


class Shell:
    """The real command, in a folder that has its home."""

    def __init__(self, folder, home=".docproc"):
        self.folder, self.home = folder, folder / home

    def options(self, **variables):
        environment = {**os.environ, "DOCPROC_HOME": str(self.home), **variables}
        return {"cwd": self.folder, "env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    def start(self, *arguments):
        return subprocess.Popen([PROGRAM, *arguments], **self.options(), text=True, start_new_session=True)

    def __call__(self, *arguments, exit_code=0, **variables):
        result = subprocess.run([PROGRAM, *arguments], **self.options(**variables), text=True, timeout=900)
        assert (result.returncode, "Traceback" in result.stderr) == (exit_code, False), result.stderr
        return result

    def json_lines(self, *arguments):
        return [json.loads(line) for line in self(*arguments).stdout.split("\n") if line]

    def with_home(self, home):
        return Shell(self.folder, home)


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

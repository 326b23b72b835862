"""Running the installed `docproc` command."""

import json
import os
import subprocess
import sys
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples"
PROGRAM = str(Path(sys.executable).with_name("docproc"))


class Shell:
    """The real command, in a folder that has its home."""

    def __init__(self, folder, home=".docproc", **variables):
        self.folder, self.home, self.variables = folder, folder / home, variables

    def options(self, **variables):
        environment = {**os.environ, "DOCPROC_HOME": str(self.home), **self.variables, **variables}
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
        return Shell(self.folder, home, **self.variables)

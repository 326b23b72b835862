"""docker-compose.yml as Compose itself reads it, which needs no engine."""

import json
import os
import subprocess
from pathlib import Path

from tests.servers import program

ROOT = Path(__file__).resolve().parents[2]


def make_secrets(file):
    subprocess.run(["sh", ROOT / "infra/make-secrets.sh", file], check=True)
    return dict(line.split("=", 1) for line in file.read_text().splitlines())


def config(secrets, *profiles):
    """A developer's own .env and docproc.env are left out."""
    command = [program("docker-compose"), "--env-file", os.devnull, *(f"--profile={name}" for name in profiles)]
    command += ["config", "--format=json", "--no-env-resolution"]
    return subprocess.run(command, cwd=ROOT, env=secrets, capture_output=True, text=True)


def services(secrets, *profiles):
    result = config(secrets, *profiles)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]

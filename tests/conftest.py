import os
import signal
from pathlib import Path

import pytest

import docproc  # noqa: F401  (turns off the libraries' telemetry before any test imports them)

ROOT = Path(__file__).resolve().parents[1]

# A developer's own settings, such as a real warehouse, must not reach the tests.
for variable in [name for name in os.environ if name.startswith("DOCPROC_") and name != "DOCPROC_DATA"]:
    del os.environ[variable]
os.environ["DOCPROC_OCR_MODELS"] = str(ROOT / "build" / "ocr-models")
# Nor must their AWS account.
for variable in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[variable]
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}

# A shell starts background jobs with Ctrl-C ignored, which the processes under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Fixtures stop their servers after Ctrl-C. Let them do so when the run is ended from outside, too.
signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory):
    os.environ["DOCPROC_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def _own_home(_session_home, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DOCPROC_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def new_books(tmp_path_factory):
    from tests.drafts import Books

    return lambda **settings: Books(tmp_path_factory.mktemp("books"), **settings)


@pytest.fixture
def books(new_books):
    return new_books()


@pytest.fixture(scope="session")
def postgres():
    from tests.servers import Postgres

    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def seaweedfs():
    from tests.servers import SeaweedFS

    with SeaweedFS() as server:
        yield server


@pytest.fixture
def bucket(seaweedfs, monkeypatch):
    """The name of an empty bucket, which boto3 reaches through the AWS_* variables."""
    for name, value in seaweedfs.environment.items():
        monkeypatch.setenv(name, value)
    return seaweedfs.new_bucket()


def pytest_sessionfinish(session):
    """In CI everything that a test needs is installed, so a skip there hides a fault."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        reporter.write_line("\nSkipped tests fail the run when CI is set.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED

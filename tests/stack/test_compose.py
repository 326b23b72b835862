"""What `docker compose up` would find wrong, as far as that shows without an engine."""

import json
import re
import stat
import subprocess
import urllib.request
from urllib.parse import urlsplit

import pytest

from docproc.core.settings import Settings
from tests.servers import program
from tests.stack import compose
from tests.stack.compose import ROOT

DOCKERFILE = (ROOT / "infra/Dockerfile").read_text()


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    return compose.make_secrets(tmp_path_factory.mktemp("secrets") / ".env")


@pytest.fixture(scope="module")
def services(secrets):
    return compose.services(secrets, "gpu", "cli")


def variables(services):
    return {item for service in services.values() for item in service.get("environment", {}).items()}


def test_secrets_are_private_random_and_made_once(secrets, tmp_path):
    file = tmp_path / ".env"
    file.write_text("ADMIN_PASSWORD=mine")
    made = compose.make_secrets(file)
    assert (made["ADMIN_PASSWORD"], made.keys()) == ("mine", secrets.keys())
    assert len({*made.values(), *secrets.values()}) == 2 * len(secrets)
    assert compose.make_secrets(file) == made
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_no_secret_has_a_default(secrets):
    text = (ROOT / "docker-compose.yml").read_text()
    assert set(re.findall(r"\$\{(.*?)\}", text)) == {f"{name}:?run make up" for name in secrets}
    assert "run make up" in compose.config({}).stderr


def test_no_password_is_written_out(services, secrets):
    for name, value in variables(services):
        password = urlsplit(value).password if "://" in value else None
        if password or re.search("(PASSWORD|SECRET|KEY|AUTH)$", name):
            assert (password or value) in secrets.values(), name


def test_ports_are_on_loopback(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}


def test_both_queues_are_served_without_a_profile(secrets):
    commands = [service.get("command") or [] for service in compose.services(secrets).values()]
    assert sorted(command[command.index("--queues") + 1] for command in commands if "worker" in command) == [
        "cpu",
        "gpu",
    ]


def test_the_files_and_build_stages_exist(services):
    stages = set(re.findall(r"^FROM \S+ AS (\w+)", DOCKERFILE, re.MULTILINE))
    builds = [service["build"] for service in services.values() if "build" in service]
    assert {(build["context"], build["dockerfile"]) for build in builds} == {(str(ROOT), "infra/Dockerfile")}
    assert {build["target"] for build in builds} <= stages
    mounts = [mount for service in services.values() for mount in service.get("volumes", ())]
    assert all((ROOT / mount["source"]).is_file() for mount in mounts if mount["type"] == "bind")


def test_the_image_copies_files_that_exist_and_all_that_the_services_name(services):
    copied = [path for line in re.findall(r"^COPY (.*) \S+$", DOCKERFILE, re.MULTILINE) for path in line.split()]
    let_in = re.findall(r"^!(.*)", (ROOT / "infra/Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert [path for path in copied if not (ROOT / path).exists() or path.split("/")[0] not in let_in] == []
    named = set(re.findall(r"/opt/docproc/([\w./]*\w)", json.dumps(services) + DOCKERFILE)) - {"infra"}
    assert {"dags", "infra/prepare.py"} <= named <= set(copied)


def test_a_service_that_is_waited_for_has_a_health_check(services):
    waits = [wait for service in services.values() for wait in service.get("depends_on", {}).items()]
    healthy = {name for name, wait in waits if wait["condition"] == "service_healthy"}
    assert healthy and all("healthcheck" in services[name] for name in healthy)


def test_every_address_is_a_port_of_a_service(services):
    ports = {name: {port["target"] for port in service.get("ports", ())} for name, service in services.items()}
    ports["valkey"] = {6379}
    urls = [urlsplit(value) for _, value in variables(services) if "://" in value and not value.startswith("s3:")]
    assert urls and all(url.port in ports[url.hostname] for url in urls)


def test_every_variable_is_a_setting(services, stack):
    """Airflow passes over one that is misspelt."""
    listing = stack.services["scheduler"].run("airflow", "config", "list", "--defaults", "--include-env-vars")
    known = re.findall(r"Variable: (\w+)", listing)
    known += [f"DOCPROC_{name.upper()}" for name in Settings.__struct_fields__]
    assert {name for name, _ in variables(services) if name.startswith(("AIRFLOW__", "DOCPROC_"))} <= set(known)


def test_seaweedfs_knows_its_flags_and_its_health_check(services, stack):
    usage = subprocess.run([program("weed"), "server", "-h"], capture_output=True, text=True)
    flags = {flag.partition("=")[0] for flag in services["seaweedfs"]["command"][1:]}
    assert flags <= set((usage.stdout + usage.stderr).split())
    path = urlsplit(services["seaweedfs"]["healthcheck"]["test"][-1]).path
    with urllib.request.urlopen(stack.s3.endpoint + path) as response:
        assert response.status == 200

"""Real PostgreSQL, SeaweedFS and Valkey as local processes, on free loopback ports."""

import contextlib
import os
import random
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import boto3
import botocore.config
import botocore.exceptions
import psutil
import psycopg

HOST = "127.0.0.1"
INSTALLED = Path(__file__).resolve().parents[1] / "build" / "servers" / "bin"
WAITING_WRITERS = "SELECT pid FROM pg_locks WHERE relation = %s::regclass AND NOT granted"
_ports_given = set()


def program(name):
    found = shutil.which(name) or shutil.which(name, path=INSTALLED)
    if not found:
        raise FileNotFoundError(f"{name} is neither on PATH nor in {INSTALLED}: run `make test-servers`.")
    return found


def free_port():
    """Below the ports of outgoing connections, so a restart finds it free. SeaweedFS also takes it plus 10000."""
    while True:
        port = random.SystemRandom().randrange(12000, 22000)
        if port not in _ports_given:
            _ports_given.add(port)
            with contextlib.suppress(OSError), socket.create_server((HOST, port)):
                socket.create_server((HOST, port + 10000)).close()
                return port


def wait_until(condition, what, seconds=300):
    """The condition's first true value. The limit is generous: only a failure waits it out."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.2)
    return value


def kill_tree(pid):
    """SIGKILL for a process and all that it started. Each is frozen first, so none forks or cleans up meanwhile."""
    frozen, found = [], [psutil.Process(pid)]
    while found:
        process = found.pop()
        with contextlib.suppress(psutil.NoSuchProcess):
            process.suspend()
            frozen.append(process)
            found += process.children()
    for process in frozen:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not any(map(_alive, frozen)), "killed processes to end")


def _alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def locked_table(url, table):
    """Until the connection is closed, a step that writes to the table waits, in the middle of its transaction."""
    connection = psycopg.connect(url)
    connection.execute(f"LOCK TABLE {table} IN SHARE MODE")
    return contextlib.closing(connection)


class Server:
    """A process that keeps its ports and its folder from one start to the next. `with` starts it and cleans up."""

    def __init__(self):
        # Not under pytest's folder, which is closed to the user that PostgreSQL runs as.
        self.folder = Path(tempfile.mkdtemp(prefix=f"docproc-{type(self).__name__.lower()}-"))
        self.log = self.folder / "log"
        self.options = {}
        self.process = None

    def command(self):
        raise NotImplementedError

    def ready(self):
        raise NotImplementedError

    def launch(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )

    def wait(self):
        wait_until(lambda: self.process.poll() is not None or self.ready(), f"{self.log} to show a start")
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.command()[0]} ended:\n{self.log.read_text(errors='replace')[-3000:]}")

    def start(self):
        if self.process is None:
            self.launch()
            self.wait()

    def stop(self):
        if self.process is not None and self.process.poll() is None:
            kill_tree(self.process.pid)
            self.process.wait()
        self.process = None

    def restart(self):
        self.stop()
        self.start()

    @contextlib.contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_):
        self.close()


class Postgres(Server):
    user = "docproc"

    def __init__(self):
        super().__init__()
        self.port, self.password = free_port(), secrets.token_hex(12)
        if os.geteuid() == 0:  # it refuses to run as root
            self.options = {"user": "nobody", "extra_groups": []}
            shutil.chown(self.folder, "nobody")
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        initdb = [program("initdb"), "data", f"--username={self.user}", "--pwfile=password", "--auth=scram-sha-256"]
        initdb += ["--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(initdb, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self.options)

    def command(self):
        settings = [f"listen_addresses={HOST}", f"port={self.port}", "unix_socket_directories=", "fsync=off"]
        return [program("postgres"), "-D", "data", *(f"--{setting}" for setting in settings)]

    def ready(self):
        with contextlib.suppress(psycopg.OperationalError), self.connect():
            return True

    def stop(self):
        """Drops every connection at once, as a crash does, but frees its shared memory."""
        if self.process is not None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
        self.process = None

    def url(self, database):
        return f"postgresql://{self.user}:{self.password}@{HOST}:{self.port}/{database}"

    def connect(self, database="postgres"):
        return psycopg.connect(self.url(database), autocommit=True)

    def new_database(self, name=None):
        """The URL of a new, empty database."""
        name = name or f"test_{secrets.token_hex(6)}"
        with self.connect() as connection:
            connection.execute(f'CREATE DATABASE "{name}"')
        return self.url(name)


class SeaweedFS(Server):
    def __init__(self):
        super().__init__()
        self.ports = {part: free_port() for part in ("master", "volume", "filer", "s3")}
        self.endpoint = f"http://{HOST}:{self.ports['s3']}"
        self.access_key, self.secret_key = secrets.token_hex(8), secrets.token_hex(16)
        self.environment = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.options = {"env": self.environment}  # it takes its keys from the same variables
        self.client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
            region_name="us-east-1",
            config=botocore.config.Config(retries={"total_max_attempts": 1}),
        )

    def command(self):
        return [
            *(program("weed"), "server", f"-dir={self.folder}", f"-ip={HOST}", f"-ip.bind={HOST}"),
            *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256"),
            *("-volume.max=2000", "-volume.minFreeSpace=0"),  # each bucket takes volumes of its own
            *("-s3", "-s3.port.iceberg=0", f"-s3.ip.bind={HOST}"),
            *(f"-{part}.localSocket={self.folder / part}.sock" for part in ("filer", "s3")),
            *(f"-{part}.port={port}" for part, port in self.ports.items()),
        ]

    def ready(self):
        """It lists buckets before it can store anything, so this writes and reads."""
        with contextlib.suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            if not any(bucket["Name"] == "ready" for bucket in self.client.list_buckets()["Buckets"]):
                self.client.create_bucket(Bucket="ready")
            self.client.put_object(Bucket="ready", Key="ready", Body=b"ready")
            return self.client.get_object(Bucket="ready", Key="ready")["Body"].read()

    def new_bucket(self):
        """The name of a new, empty bucket."""
        name = f"test-{secrets.token_hex(6)}"
        self.client.create_bucket(Bucket=name)
        return name


class Valkey(Server):
    def __init__(self):
        super().__init__()
        self.port, self.password = free_port(), secrets.token_hex(12)
        self.url = f"redis://:{self.password}@{HOST}:{self.port}/0"

    def command(self):
        settings = {"bind": HOST, "port": self.port, "requirepass": self.password, "appendonly": "yes"}
        return [
            program("valkey-server"),
            *(str(word) for name, value in settings.items() for word in (f"--{name}", value)),
        ]

    def ready(self):
        with contextlib.suppress(OSError), socket.create_connection((HOST, self.port)) as connection:
            connection.sendall(f"AUTH {self.password}\r\nPING\r\nQUIT\r\n".encode())
            return b"+PONG" in connection.makefile("rb").read()

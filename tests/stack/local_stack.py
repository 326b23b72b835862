"""The services of docker-compose.yml as local processes: its commands and variables, with other addresses."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from datetime import UTC
from pathlib import Path

import psutil
from psycopg.rows import namedtuple_row

from tests.servers import HOST, Postgres, SeaweedFS, Server, Valkey, free_port, program, wait_until
from tests.stack import compose

CPU, GPU = "worker-cpu", "worker-gpu-on-cpu"
_SERVICES = ("api-server", "scheduler", "dag-processor", CPU, GPU)
_MLFLOW = compose.ROOT / "build/mlflow/bin"


def _answers(url):
    with contextlib.suppress(OSError):
        return urllib.request.urlopen(url).read()


class Service(Server):
    """Its folder stands for its container: it shares no home with the others."""

    def __init__(self, command, environment):
        super().__init__()
        self._command = command
        homes = {"AIRFLOW_HOME": str(self.folder), "DOCPROC_HOME": str(self.folder / "state")}
        self.options = {"env": environment | homes, "start_new_session": True}

    def command(self):
        return self._command

    def ready(self):
        return True  # its work waits for it

    def run(self, *command, **variables):
        environment = self.options["env"] | variables
        result = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def output(self):
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def descendants(self):
        """The command line of each."""
        lines = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                lines.append(" ".join(process.cmdline()))
        return lines

    @contextlib.contextmanager
    def held(self):
        """A worker takes no new task meanwhile."""
        process = psutil.Process(self.process.pid)
        process.suspend()
        try:
            yield
        finally:
            process.resume()


class Stack:
    """`with` starts the servers and runs `prepare`. Airflow waits for `start()`, at which the nightly DAG is due."""

    def __init__(self, **variables):
        self._variables = variables
        self._token = None
        self._connections = {}

    def __enter__(self):
        with contextlib.ExitStack() as cleanup:
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="docproc-stack-")))
            self.postgres, self.s3, self.valkey = (
                cleanup.enter_context(kind()) for kind in (Postgres, SeaweedFS, Valkey)
            )
            self.api_port, self.mlflow_port = free_port(), free_port()
            self.mlflow_uri = f"http://{HOST}:{self.mlflow_port}"
            self.secrets = compose.make_secrets(self.folder / "secrets") | {
                "VALKEY_PASSWORD": self.valkey.password,
                "S3_ACCESS_KEY": self.s3.access_key,
                "S3_SECRET_KEY": self.s3.secret_key,
            }
            definitions = self._made_local(compose.services(self.secrets, "cli"))
            self.services = {}
            for name in ("prepare", "docproc", "mlflow", *_SERVICES):
                self.services[name] = Service(definitions[name]["command"], self._environment(definitions[name]))
                cleanup.callback(self.services[name].close)
            self._make_databases(definitions["postgres"]["environment"])
            mlflow = self.services["mlflow"]
            mlflow.options["env"]["PATH"] = f"{_MLFLOW}{os.pathsep}{os.environ['PATH']}"
            mlflow.launch()
            self.services["prepare"].run(*definitions["prepare"]["command"])
            wait_until(lambda: mlflow.process.poll() is not None or _answers(f"{self.mlflow_uri}/health"), "MLflow")
            assert mlflow.process.poll() is None, mlflow.output()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self.stop_postgres()
        self._cleanup.close()

    def _made_local(self, definitions):
        text = json.dumps(definitions)
        for there, here in {
            "postgres:5432": f"{HOST}:{self.postgres.port}",
            "valkey:6379": f"{HOST}:{self.valkey.port}",
            "http://seaweedfs:8333": self.s3.endpoint,
            "mlflow:5000": f"{HOST}:{self.mlflow_port}",
            '"5000"': f'"{self.mlflow_port}"',
            "api-server:8080": f"{HOST}:{self.api_port}",
            '"8080"': f'"{self.api_port}"',
            '"0.0.0.0"': f'"{HOST}"',
            "/opt/docproc": str(compose.ROOT),
            "/var/lib/airflow": str(self.folder),
        }.items():
            assert there in text
            text = text.replace(there, here)
        return json.loads(text)

    def _environment(self, definition):
        ours = ("AIRFLOW", "AWS_", "DOCPROC_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        local = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DOCPROC_OCR_MODELS": str(compose.ROOT / "build" / "ocr-models"),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        return inherited | definition["environment"] | local | self._variables

    def _make_databases(self, environment):
        script = compose.ROOT / "infra/databases.sql"
        command = [program("psql"), "-Xq", "--set=ON_ERROR_STOP=1", f"--file={script}", self.postgres.url("postgres")]
        subprocess.run(command, env=os.environ | environment, check=True)

    def start(self, **connections):
        """The connections are there before any task runs."""
        for name in _SERVICES:
            self.services[name].launch()
        with self.services[CPU].held():
            self.wait(lambda: _answers(f"http://{HOST}:{self.api_port}/api/v2/monitor/health"), "the API server")
            credentials = {"username": "admin", "password": self.secrets["ADMIN_PASSWORD"]}
            self._token = self.post("/auth/token", credentials)["access_token"]
            for name, connection in connections.items():
                self.post("/api/v2/connections", {"connection_id": name, **connection})
        self.wait(lambda: self.airflow("SELECT dag_id FROM serialized_dag"), "the DAGs")

    def wait(self, condition, what, seconds=600):
        """Meanwhile a service that ends by itself is started again, as Compose does."""

        def watched():
            for service in self.services.values():
                if service.process and service.process.poll() is not None:
                    service.launch()
            return condition()

        try:
            return wait_until(watched, what, seconds)
        except TimeoutError as error:
            for name in _SERVICES:
                error.add_note(f"--- {name}\n{self.services[name].output()[-2000:]}")
            raise

    def post(self, path, body):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self._token}"}
        request = urllib.request.Request(f"http://{HOST}:{self.api_port}{path}", json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request) as response:
            return json.load(response)

    def trigger(self, dag_id="docproc_nightly", **conf):
        """As the trigger form does, with no date."""
        run = self.post(f"/api/v2/dags/{dag_id}/dagRuns", {"logical_date": None, "conf": conf})
        return DagRun(self, dag_id, run["dag_run_id"])

    def backfill(self, first, last, **conf):
        """The runs of `airflow backfill create`, as the runbook gives it."""
        command = ["airflow", "backfill", "create", "--dag-id=docproc_nightly", "--reprocess-behavior=completed"]
        command += [f"--from-date={first}", f"--to-date={last}", f"--dag-run-conf={json.dumps(conf)}"]
        self.services["scheduler"].run(*command)
        return self.runs("backfill")

    def runs(self, run_type):
        rows = self.airflow("SELECT dag_id, run_id FROM dag_run WHERE run_type = %s ORDER BY logical_date", run_type)
        return [DagRun(self, *row) for row in rows]

    def airflow(self, query, *values):
        return self._rows("airflow", query, values)

    def warehouse(self, query, *values):
        return self._rows("warehouse", query, values)

    def _rows(self, database, query, values):
        """Connections are kept: a new one for each look at a run's state would take a tenth of a core."""
        if database not in self._connections:
            self._connections[database] = self.postgres.connect(database)
        cursor = self._connections[database].cursor(row_factory=namedtuple_row).execute(query, values, prepare=False)
        return cursor.fetchall() if cursor.description else []

    def stop_postgres(self):
        while self._connections:
            self._connections.popitem()[1].close()
        self.postgres.stop()

    def kill(self, worker):
        """SIGKILL for a worker and its tasks, and a new start. Airflow's five minutes of patience are skipped."""
        self.services[worker].stop()
        running = "working_set AND state = 'running' AND queue = %s"
        queue = "cpu" if worker == CPU else "gpu"
        # A heartbeat that was on its way may undo the first try.
        silence = f"UPDATE task_instance SET last_heartbeat_at = now() - interval '1 hour' WHERE {running} RETURNING id"
        self.wait(lambda: not self.airflow(silence, queue), "the scheduler to miss the worker's tasks")
        self.services[worker].start()

    def docproc(self, *arguments, **variables):
        """As `docker compose run docproc`."""
        return self.services["docproc"].run("docproc", *arguments, **variables)


class DagRun:
    def __init__(self, stack, dag_id, run_id):
        self._stack, self.dag_id, self.id = stack, dag_id, run_id

    def _select(self, columns, table, rest=""):
        query = f"SELECT {columns} FROM {table} WHERE dag_id = %s AND run_id = %s {rest}"
        return self._stack.airflow(query, self.dag_id, self.id)

    def state(self):
        return self._select("state", "dag_run")[0].state

    def logical_date(self):
        date = self._select("logical_date", "dag_run")[0].logical_date
        return date and date.astimezone(UTC)

    def outcome(self, seconds=600):
        self._stack.wait(lambda: self.state() in ("success", "failed"), f"the end of {self.id}", seconds)
        return self.state()

    def tasks(self):
        columns = "id, split_part(task_id, '.', -1) AS step, state, queue, try_number, start_date, duration"
        return self._select(columns, "task_instance", "AND working_set ORDER BY region_index")

    def states(self, step):
        return [task.state for task in self.tasks() if task.step == step]

    def reach(self, step, *states):
        self._stack.wait(lambda: self.states(step) == list(states), f"{step} of {self.id} to be {states}")

    def xcom(self, task_id, key="return_value"):
        return next(row.value for row in self.xcoms() if (row.task_id, row.key) == (task_id, key))

    def counts(self, *names):
        return tuple(self.xcom("report")["counts"][name] for name in names)

    def asset_events(self):
        query = "SELECT name, event.extra FROM asset_event event JOIN asset ON asset.id = asset_id"
        return self._stack.airflow(f"{query} WHERE source_run_id = %s", self.id)

    def xcoms(self):
        return self._select(
            "task_id, key, value", "xcom_v2 JOIN task_instance t ON t.id = task_instance_id", "AND working_set"
        )

    def logs(self):
        folder = self._stack.folder / "logs" / f"dag_id={self.dag_id}" / f"run_id={self.id}"
        return "\n".join(path.read_text() for path in sorted(folder.rglob("*.log")))

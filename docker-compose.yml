# `make up` makes the secrets in .env and starts all this. docs/runbook.md explains it.
# `make test-stack` runs Airflow's services with the commands and variables that stand here.
name: docproc

x-service: &service
  restart: unless-stopped
  init: true
  logging: { driver: local } # rotated

x-docproc-settings: &docproc-settings
  env_file: [{ path: docproc.env, required: false }] # your own DOCPROC_* and AIRFLOW__* variables

x-airflow-environment: &airflow-environment
  DOCPROC_MLFLOW_URI: &mlflow http://mlflow:5000
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__DAGS_FOLDER: /opt/docproc/dags
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run make up}
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /var/lib/airflow/passwords.json
  # The workers limit the work, not these. A run takes 64 tasks at a time, and two runs fit side by side.
  AIRFLOW__CORE__PARALLELISM: "128"
  AIRFLOW__CORE__MAX_ACTIVE_TASKS_PER_DAG: "64"
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${AIRFLOW_DATABASE_PASSWORD:?run make up}@postgres:5432/airflow
  AIRFLOW__API__HOST: 0.0.0.0
  AIRFLOW__API__PORT: "8080"
  AIRFLOW__API__SECRET_KEY: ${API_SECRET_KEY:?run make up}
  AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run make up}
  AIRFLOW__LOGGING__BASE_LOG_FOLDER: /var/lib/airflow/logs
  AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL: "300"
  # With few workers a shard waits for hours, which Airflow would take for a lost task after ten minutes.
  AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT: "43200"
  AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL: "1" # or each task lasts 5 s at least
  AIRFLOW__WORKERS__MAX_FAILED_HEARTBEATS: "120"
  AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT: "90" # the API server's first answer takes it many seconds
  AIRFLOW__CELERY__BROKER_URL: redis://:${VALKEY_PASSWORD:?run make up}@valkey:6379/0
  AIRFLOW__CELERY__OPERATION_TIMEOUT: "30" # 1 s is too little while OCR takes every core
  AIRFLOW__CELERY__SYNC_PARALLELISM: "1"
  # A task that a worker took just before it died is handed out again after this. One that is running is not repeated.
  AIRFLOW__CELERY_BROKER_TRANSPORT_OPTIONS__VISIBILITY_TIMEOUT: "1800"

x-airflow: &airflow
  <<: [*service, *docproc-settings]
  build: { context: ., dockerfile: infra/Dockerfile, target: airflow }
  environment: *airflow-environment
  volumes:
    - airflow:/var/lib/airflow
    - trained-models:/models:ro
  depends_on:
    prepare: { condition: service_completed_successfully }
    valkey: { condition: service_healthy }

x-model-worker: &model-worker
  <<: *airflow
  command: [airflow, celery, worker, --queues, gpu, --concurrency, "1", --skip-serve-logs, --without-mingle]

services:
  api-server:
    <<: *airflow
    command: [airflow, api-server]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/api/v2/monitor/health')"]
      interval: 15s
      start_period: 2m

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]

  # One shard is read on all of a worker's cores. The second place keeps them busy between shards.
  worker-cpu:
    <<: *airflow
    command: [airflow, celery, worker, --queues, cpu, --concurrency, "2", --skip-serve-logs, --without-mingle]
    environment:
      <<: *airflow-environment
      # Imported once, before the worker forks, and not by each task.
      AIRFLOW__CELERY__EXTRA_CELERY_CONFIG: '{"imports": ["docproc.pipeline.steps", "docproc.validation.suite"]}'

  worker-gpu:
    <<: *model-worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  # Serves the gpu queue where there is no GPU.
  worker-gpu-on-cpu: *model-worker

  # Runs at each start: Airflow's tables, its user and connections, and the buckets.
  prepare:
    <<: *airflow
    restart: "no"
    command: [python, /opt/docproc/infra/prepare.py]
    environment:
      <<: *airflow-environment
      ADMIN_PASSWORD: ${ADMIN_PASSWORD:?run make up}
      WAREHOUSE_URL: &warehouse postgresql://warehouse:${WAREHOUSE_PASSWORD:?run make up}@postgres:5432/warehouse
      AWS_ENDPOINT_URL: &s3-endpoint http://seaweedfs:8333
      AWS_ACCESS_KEY_ID: &s3-access-key ${S3_ACCESS_KEY:?run make up}
      AWS_SECRET_ACCESS_KEY: &s3-secret-key ${S3_SECRET_KEY:?run make up}
    depends_on:
      postgres: { condition: service_healthy }
      seaweedfs: { condition: service_healthy }

  postgres:
    <<: *service
    image: postgres:18
    shm_size: 256m
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make up}
      AIRFLOW_DATABASE_PASSWORD: ${AIRFLOW_DATABASE_PASSWORD:?run make up}
      WAREHOUSE_PASSWORD: ${WAREHOUSE_PASSWORD:?run make up}
      MLFLOW_DATABASE_PASSWORD: ${MLFLOW_DATABASE_PASSWORD:?run make up}
    volumes:
      - postgres:/var/lib/postgresql
      - ./infra/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1] # by TCP, which is closed while the databases are first made
      interval: 5s
      start_period: 1m

  valkey:
    <<: *service
    image: valkey/valkey:9.1
    command: [valkey-server, --requirepass, "${VALKEY_PASSWORD:?run make up}", --appendonly, "yes"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?run make up}
    volumes: ["valkey:/data"]
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 5s
      start_period: 1m

  # Only the S3 port asks for keys, so the others stay inside the container.
  seaweedfs:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.peers=none
      - -master.volumeSizeLimitMB=1024
      - -volume.max=10000
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment: &s3-keys
      AWS_ACCESS_KEY_ID: *s3-access-key
      AWS_SECRET_ACCESS_KEY: *s3-secret-key
    volumes: ["seaweedfs:/data"]
    ports: ["127.0.0.1:8333:8333"]
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 1m

  mlflow:
    <<: *service
    build: { context: ., dockerfile: infra/Dockerfile, target: mlflow }
    command: [mlflow, server, --host, 0.0.0.0, --port, "5000", --workers, "1", --artifacts-destination, "s3://mlflow"]
    environment:
      <<: *s3-keys
      MLFLOW_S3_ENDPOINT_URL: *s3-endpoint
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://mlflow:${MLFLOW_DATABASE_PASSWORD:?run make up}@postgres:5432/mlflow
      MLFLOW_SERVER_ALLOWED_HOSTS: mlflow:5000,localhost:5000,127.0.0.1:5000
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_DISABLE_TELEMETRY: "true"
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      prepare: { condition: service_completed_successfully }

  # The command line, on the same warehouse and store: docker compose run --rm docproc status
  docproc: &docproc
    <<: *docproc-settings
    profiles: [cli]
    init: true
    build: { context: ., dockerfile: infra/Dockerfile, target: docproc }
    command: [status]
    environment: &docproc-environment
      DOCPROC_WAREHOUSE: *warehouse
      DOCPROC_STORE: s3://docproc
      DOCPROC_STORE_ENDPOINT: *s3-endpoint
      DOCPROC_STORE_ACCESS_KEY: *s3-access-key
      DOCPROC_STORE_SECRET_KEY: *s3-secret-key
      DOCPROC_MLFLOW_URI: *mlflow
    volumes: ["trained-models:/models"]
    depends_on:
      prepare: { condition: service_completed_successfully }

  review:
    <<: [*service, *docproc]
    profiles: []
    command: [review, --host, 0.0.0.0, --port, "8765"]
    environment:
      <<: *docproc-environment
      DOCPROC_REVIEW_TOKEN: ${REVIEW_TOKEN:?run make up}
    ports: ["127.0.0.1:8765:8765"]

volumes:
  airflow:
  postgres:
  seaweedfs:
  trained-models:
  valkey:

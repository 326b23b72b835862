# MLflow's server needs the whole of MLflow. docproc itself has only its client.
FROM python:3.14-slim AS mlflow
COPY requirements.lock /tmp/
# Of the lock only the version is taken: the server needs older libraries than docproc has.
RUN pip install --no-cache-dir "$(sed -n 's/^mlflow-skinny==/mlflow==/p' /tmp/requirements.lock)" boto3 'psycopg[binary]'
RUN useradd --create-home mlflow
USER mlflow
WORKDIR /home/mlflow

# docproc with all its models, so that no run depends on the hub. PyTorch's wheels bring CUDA.
FROM python:3.14-slim AS base
WORKDIR /opt/docproc
COPY infra/install-tesseract.sh infra/
RUN sh infra/install-tesseract.sh && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml requirements.lock ./
COPY docproc docproc
COPY dags dags
COPY models models
RUN pip install --no-cache-dir --constraint requirements.lock '.[airflow]'

RUN useradd --create-home docproc && install -d -o docproc /state /models /var/lib/airflow
USER docproc
WORKDIR /state
ENV DOCPROC_HOME=/state
COPY infra/fetch_models.py infra/prepare.py /opt/docproc/infra/
RUN python /opt/docproc/infra/fetch_models.py
ENV HF_HUB_OFFLINE=1

FROM base AS airflow
# A worker that was killed leaves its pid file, and would then refuse to start again in the same container.
ENTRYPOINT ["sh", "-c", "rm -f ~/airflow/airflow-worker.pid && exec \"$@\"", "--"]

FROM base AS docproc
ENTRYPOINT ["docproc"]

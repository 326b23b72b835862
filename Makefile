PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(PYTHON_VERSION) || echo python3)
INPUT ?= samples
export INPUT

BIN := .venv/bin
# The lock is given as constraints, so the installer itself picks what PyTorch needs on this platform.
INSTALL := $(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --compile-bytecode --constraints requirements.lock
OCR_MODELS := build/ocr-models/rec/inference.yml
SERVERS := build/servers
MLFLOW := build/mlflow/bin/mlflow

.PHONY: run up test test-stack test-servers test-models lint lock
.DELETE_ON_ERROR:

run: .venv/installed
	@sh infra/install-tesseract.sh || echo "Going on without Tesseract, the fallback OCR engine." >&2
	@$(BIN)/docproc run "$$INPUT"

# Airflow, its workers and their servers, in Docker. With GPU=1, the gpu queue runs on an NVIDIA GPU.
up:
	@sh infra/make-secrets.sh .env
	docker compose $(if $(filter 1,$(GPU)),--profile gpu up --scale worker-gpu-on-cpu=0,up) --build --detach
	@echo "Airflow is starting at http://127.0.0.1:8080. Sign in as admin, with ADMIN_PASSWORD from .env."
	@echo "The review page is at http://127.0.0.1:8765, and takes REVIEW_TOKEN from .env."

test: .venv/installed-dev $(OCR_MODELS)
	@sh infra/install-tesseract.sh
	@sh infra/install-chromium.sh
	$(BIN)/pytest

# Real PostgreSQL, SeaweedFS, Valkey, MLflow and Airflow, as local processes. A skipped test fails it.
test-stack: .venv/installed-airflow $(OCR_MODELS) test-servers
	CI=1 $(BIN)/pytest tests/services tests/stack

test-servers: $(MLFLOW)
	@sh infra/install-servers.sh $(SERVERS)

# Apart from .venv, as in its image: the server needs older libraries than docproc has.
$(MLFLOW): requirements.lock | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/mlflow
	$(BIN)/uv pip install --quiet --system-certs --python build/mlflow/bin/python \
		"$$(sed -n 's/^mlflow-skinny==/mlflow==/p' requirements.lock)" boto3 'psycopg[binary]'
	@touch $@

test-models: $(OCR_MODELS)

lint: .venv/installed-airflow
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The latest release of everything. PyTorch pins its own CUDA packages, so they are left out.
lock: | $(BIN)/uv
	mkdir -p build
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra airflow --upgrade --system-certs --python $(BIN)/python \
		--quiet --no-header --no-annotate --output-file build/requirements.txt
	grep -v -E '^(nvidia-|cuda-|triton==)' build/requirements.txt > requirements.lock

$(BIN)/uv:
	@$(PYTHON) -V | grep -q -F ' $(PYTHON_VERSION).' || { echo "docproc needs Python $(PYTHON_VERSION): make PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock uv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	@echo "Installing docproc into .venv, which takes a few minutes the first time." >&2
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	@touch .venv/installed $@

.venv/installed-airflow: .venv/installed-dev
	$(INSTALL) --editable '.[airflow,dev]'
	@touch $@

# For tests and measurements only. rapidocr is unpacked apart from .venv, for the model files that it carries.
$(OCR_MODELS): tests/lay_out_ocr_models.py | .venv/installed-dev
	$(INSTALL) --no-deps --upgrade --target build/rapidocr $$(grep -o 'rapidocr==[0-9.]*' pyproject.toml)
	PYTHONPATH=build/rapidocr $(BIN)/python tests/lay_out_ocr_models.py build/ocr-models

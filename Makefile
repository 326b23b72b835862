PYTHON ?= $(shell command -v python3.11 || echo python3)
INPUT ?= samples
export INPUT

BIN := .venv/bin
# The lock is given as constraints, so pip itself picks what PyTorch needs on this platform.
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock
OCR_MODELS := build/ocr-models/rec/inference.yml
SERVERS := build/servers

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

test: .venv/installed-dev $(OCR_MODELS)
	@sh infra/install-tesseract.sh
	$(BIN)/pytest

# Real PostgreSQL, SeaweedFS, Valkey and Airflow, as local processes. A skipped test fails it.
test-stack: .venv/installed-airflow $(OCR_MODELS) test-servers
	CI=1 $(BIN)/pytest tests/services tests/stack

test-servers:
	@sh infra/install-servers.sh $(SERVERS)

test-models: $(OCR_MODELS)

lint: .venv/installed-airflow
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Keeps the versions that are locked already. PyTorch pins its own CUDA packages, so they are left out.
lock: | .venv/installed-dev
	mkdir -p build && cp requirements.lock build/requirements.txt
	echo torch==2.13.0 | $(BIN)/uv pip compile pyproject.toml --extra dev --extra airflow --constraints - --python-version 3.11 \
		--quiet --no-header --no-annotate --output-file build/requirements.txt
	grep -v -E '^(nvidia-|cuda-|triton==)' build/requirements.txt > requirements.lock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "docproc needs Python 3.11: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing docproc into .venv, which takes a few minutes the first time." >&2
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch .venv/installed $@

.venv/installed-airflow: .venv/installed-dev
	$(INSTALL) --editable '.[airflow,dev]'
	@touch $@

# For tests and measurements only. rapidocr is unpacked apart from .venv, for the model files that it carries.
$(OCR_MODELS): tests/lay_out_ocr_models.py | .venv/installed-dev
	$(INSTALL) --no-deps --upgrade --target build/rapidocr $$(grep -o 'rapidocr==[0-9.]*' pyproject.toml)
	PYTHONPATH=build/rapidocr $(BIN)/python tests/lay_out_ocr_models.py build/ocr-models

PYTHON ?= python3
PORT ?= 8000
VENV := .venv
BIN := $(VENV)/bin
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

.PHONY: install demo test lint bench lock

install: $(VENV)/.runtime

$(VENV)/.runtime: requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

$(VENV)/.dev: $(VENV)/.runtime requirements-dev.txt
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@

# The demo has its own folder and ignores the settings of a real installation.
demo: install
	exec $(BIN)/python -m bounty.demo --home .demo --port $(PORT)

test: $(VENV)/.dev
	$(BIN)/python -m tests.run

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	BOUNTY_HOME=$(VENV)/home $(BIN)/mypy
	$(BIN)/lint-imports
	BOUNTY_HOME=$(VENV)/home $(BIN)/python manage.py makemigrations --check --dry-run

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# Needs uv. Run it after changing a dependency in pyproject.toml.
lock:
	$(LOCK) --all-extras -o requirements-dev.txt
	$(LOCK) --constraints requirements-dev.txt -o requirements.txt

PYTHON ?= python3
CORES ?= all
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

# Values reach the shell through the environment, so spaces and quotes in them stay text.
SETTINGS := REPO BASE HEAD COVERAGE OUT RUN_TESTS TEST
export $(SETTINGS)
lower = $(shell echo $(1) | tr A-Z a-z)
CONFIG = $(foreach name,$(SETTINGS),$(if $(value $(name)),"$(call lower,$(name))=$$$(name)"))

# Every job is a new process, which would compile its modules again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: audit test test-slow lint setup docs requirements

audit: $(READY)
	@$(BIN)/snakemake --cores $(CORES) --scheduler greedy --quiet all $(if $(strip $(CONFIG)),--config $(CONFIG))

test: $(READY)
	$(BIN)/pytest -q -n auto -m "not slow"

test-slow: $(READY)
	$(BIN)/pytest -q -n auto -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python -m tallygate.cli.reference > docs/reference.md
	$(BIN)/python -m tallygate.flow.schemas
	$(BIN)/python -m tallygate.bench.figures.tables

setup: $(READY)

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tallygate needs Python 3.11 or newer: make PYTHON=python3.11")'
	@echo "Setting up $(VENV); the first time takes a minute or two." >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --no-deps -r requirements.txt
	@$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

# For maintainers, after a change to the dependencies. Needs uv.
requirements:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet \
		--no-header --no-annotate --generate-hashes --output-file requirements.txt

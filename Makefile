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

# uv installs many times faster. It does not read pip's settings, such as a mirror, so pip takes
# over if it fails. `make UV=` leaves it out. Both check the hashes in requirements.txt.
UV ?= $(shell command -v uv)
UV_INSTALL = "$(UV)" pip install --quiet --python $(BIN)/python --no-deps
WITH_UV = echo "Setting up $(VENV) with uv." >&2 \
	&& { test -x $(BIN)/python || $(PYTHON) -m venv --without-pip $(VENV); } \
	&& $(UV_INSTALL) --require-hashes -r requirements.txt $(if $(PYTHONDONTWRITEBYTECODE),--compile-bytecode) \
	&& $(UV_INSTALL) --no-build-isolation --editable .
WITH_PIP = echo "Setting up $(VENV) with pip; the first time takes a minute or two." >&2 \
	&& { test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV); } \
	&& $(BIN)/pip install --quiet --no-deps --require-hashes -r requirements.txt \
	&& $(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .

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
	@if [ -n "$(UV)" ] && $(WITH_UV); then :; else $(WITH_PIP); fi
	@touch $@

# For maintainers, after a change to the dependencies. Needs uv.
requirements:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet \
		--no-header --no-annotate --generate-hashes --output-file requirements.txt
	echo uv | uv pip compile - --universal --python-version 3.11 --quiet \
		--no-header --no-annotate --generate-hashes --output-file ci/uv.txt

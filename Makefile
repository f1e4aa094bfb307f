PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint bench docs

demo: $(VENV)/.demo
	$(BIN)/python examples/demo.py

test: $(VENV)/.dev
	NUMBA_BOUNDSCHECK=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=2 --dist=loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The rivals get an environment of their own. Choose suites with, for example, `make bench SUITES=environments`.
bench: .venv-bench/.bench
	.venv-bench/bin/python -m benchmarks $(SUITES)

docs: $(VENV)/.demo
	$(BIN)/python docs/catalogue.py

$(VENV)/.demo: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python $(INSTALL) --editable ".[rl]"
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python $(INSTALL) --editable ".[dev]"
	touch $@ $(VENV)/.demo

.venv-bench/.bench: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python $(INSTALL) --editable ".[rl]" --requirement benchmarks/requirements.txt
	touch $@
